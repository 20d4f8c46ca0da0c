"""Reading the action that a language model's reply chooses, without guessing.

Each mention of an action is weighed by the words around it. The heaviest must all name one action,
and legality plays no part in the choice: an illegal pick is never swapped for a legal mention.
"""

import itertools
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from hearts_env.cards import (
    ACTION_NAMES,
    MOON_ADD,
    NAME_PASS_OF_ONE,
    RANK_LETTERS,
    SUIT_NAMES,
    SUIT_SYMBOLS,
    parse_action,
)
from hearts_env.errors import HeartsError, IllegalActionError, shown
from hearts_env.text.rules_in_words import RANK_NAMES

MAX_REPLY_CHARACTERS = 200_000
MAX_MENTIONS = 5000
_CONTEXT = 120
"""How many characters on each side of a mention can bear on it."""


def _pattern(text: str) -> re.Pattern[str]:
    """In `text`, ~ stands for spaces and the marks that may wrap an answer."""
    return re.compile(text.replace("~", r"""[ *_`"'\[\](){}$]*+"""), re.I | re.X)


_SPELLINGS = {
    **dict(zip(RANK_NAMES, RANK_LETTERS, strict=True)),
    **dict(zip((name[:-1] for name in SUIT_NAMES), "CDHS", strict=True)),
    "deuce": "2",
}
_RANK, _SYMBOL = "10|[2-9TJQKA]", f"[{SUIT_SYMBOLS}♧♢♡♤]"
_RANK_WORD, _SUIT_WORD = "|".join([*RANK_NAMES, "deuce"]), "club|diamond|heart|spade"
_CARD = _pattern(
    rf"""(?<![^\W_]) (?:
      (?: ({_RANK_WORD}|{_RANK}) [ -]of[ -] | ((?-i:10|[2-9JQK])) [ ] ) ({_SUIT_WORD}|{_SYMBOL}) s?
    | ({_RANK}) [ ]? ({_SYMBOL}) | ({_SYMBOL}) ({_RANK}) | (?-i: ([CDHS]) ({_RANK}) )
    | (?! (?-i:[Aa][shd]|th) (?! ~ (?:\.(?!\.)|$|\n|<) | [*`\]"] ) )  # Not "as" in a sentence.
      ({_RANK}) ([CDHS])
    ) (?![^\W_])"""
)
_MOON = _pattern(r"(?<![^\W_]) (add|subtract) (?![^\W_])")
_COUNTS = dict(zip(("one", "two", "three", "four"), "1234", strict=True))
_COUNT = _pattern(
    rf"""(?<![^\W_]|-) (?<!\d\.) ([1-4]|{"|".join(_COUNTS)}) (?:[ ]cards?)?
    (?! [^\W_] | \.\d | [ ](?:of|{_SUIT_WORD}) )"""
)

_UNSAID = _pattern(
    r"""(?s) \A.*</(?:think|thinking|reasoning)> | <(?:think|thinking|reasoning)>.*
    | [\ufe0e\ufe0f\r\u200b] | \\(?:textbf|text|mathrm|mathbf)\b | </?(?:b|strong|code)>"""
)
_PLAIN_MARKS = str.maketrans("\u2018\u2019\u201c\u201d\u2013\u2014", "''\"\"--")
_SECOND_THOUGHT = _pattern(
    r"""(?:[.!?,…\n-]|\bbut) ~ (?:no,?[ ]|oh,?[ ])?
    (?:actually|wait|correction|oops|I[ ]meant?|on[ ]second[ ]thought|scratch[ ]that)\b"""
)
_ALTERNATIVES = _pattern(
    r"""~ (?: [,/]? ~ (?:or|and|vs\.?|then)? ~ (?:maybe|perhaps)? ~ (?:the)?
    | \n [ ]? (?:[-•]|\*[ ]|\d+[.)]) ) ~"""
)

# What may come just before a mention.
_NOUN = r"(?:answer|action|move|card|play|choice|pick|decision|pass)"
_FINAL = _pattern(
    rf"(?: \bfinal (?: [ _]{_NOUN} ~ (?:is)? ~ [:=]? | : ) \s* | \\boxed ) ~ (?:the[ ])? ~ \Z"
)
_LABEL = _pattern(
    rf"""(?: (?:\A|[\n.!{{,]) [ #*_`"'-]* (?:(?:my|the|best|chosen|selected)[ _])* {_NOUN} ~ [:=]
    | <{_NOUN}> ) \s* ~ (?:(?:I[ ])?(?:play|pass)[ ])? (?:the[ ])? ~ \Z"""
)
_VERB = _pattern(
    rf"""\b(?: play|lead|pass|discard|dump|throw|choose|pick|select|name|go[ ](?:with|for)
    | recommend|settle[ ]for|(?:best|safest)[ ]option[ ]is
    | (?:follow|duck|win|take[ ]it)(?:[ ]suit)?[ ]with
    | (?:I'm|am)[ ](?:playing|leading|passing|discarding|choosing|picking|going[ ]with)
    | {_NOUN}(?:[ ]here|[ ]to[ ]\w+)?[ ](?:is|would[ ]be|will[ ]be) )
    ~ (?:to[ ]|:)? \s* ~ (?:(?:the|my)[ ])? (?:card[ ])? ~ \Z"""
)
_OPENS = _pattern(
    r"""(?: (?:\A|[\n.!]) [\s#>→-]* | \b(?:so|therefore|thus|hence) [:,]? | \bI[ ]think )
    ~ (?:<|(?:the|playing(?:[ ]the)?)[ ])? ~ \Z"""
)
_EMPHASIS = _pattern(r"""[*_`"\[] (?:the[ ])? \Z""")
_CLAUSE_START = _pattern(
    r"(?s) .* (?: [.!?;\n] | \b(?:so|(?<!thing[ ])but|therefore|thus|hence)\b )"
)
_CONDITION = "if|unless|whether|when|suppose|maybe|perhaps|normally|usually|example|later|next"
_REASON = _pattern(  # What it denies has no bearing on the choice that follows.
    rf"""\A (?! .*\b(?:{_CONDITION}|think)\b )
    (?: .*,(?:[ ]and)? | [ ]?(?:to|since|because|rather[ ]than|instead[ ]of)\b.* ) (?=[ ]I\b)"""
)
_DOUBT = _pattern(
    rf"""n't\b | \b(?:hand|legal\w*|cards): | \b(?: {_CONDITION}|not|never|cannot|avoid\w*|refuse
    | instead[ ]of|rather[ ]than|except|anything|could|might|may|can|either|earlier|previous|was
    | keep\w*|sav(?:e|ing)|hold\w*|bad|worst|wrong|risky|mistake|illegal|alternative\w*
    | (?<!est[ ])option|another|consider\w*|tempt\w+|played|led
    | (?:they|he|she|\w*left|across|\w*right|opponents?|partner|someone)
      (?:[ ]will|[ ]would|[ ]must|[ ]to|'ll)?[ ](?:play|lead|pass|discard|dump|throw) )\b"""
)

# What may come just after one.
_DISMISSED = _pattern(
    r"""~ (?: \? | (?:,|\.\.\.|…)? [ ]? (?:or|but|if|unless|maybe|perhaps|later|next|afterwards)\b
    | (?:was|were|has|had)\b | ,[ ]which[ ]I\b
    | (?:is|would|looks|seems)
      (?: n't | [ ]not | (?:[ ]be)? (?:[ ]too|[ ]an?|[ ]very)? [ ]
          (?:risky|bad|worse|wrong|dangerous|illegal|mistake) )\b )"""
)
_PRAISE = _pattern(
    r"""~ (?: it[ ]is ~ (?:[.!]|\Z)
    | is[ ](?:(?:my|the)[ ])? (?:best|safest|choice|answer|pick|move|play)\b )"""
)
_CLOSES = _pattern(r"~ >? (?: [.!]* ~ (?:\n|\Z) | [.!] | ,? [ ]? (?:because|since|as|to)\b )")
_EXPLAINED = _pattern(r"[ *_`\]]* [-(,]")


class _Mention(NamedTuple):
    action: int
    start: int
    end: int


def read_action(reply: str, observation: Any) -> int:
    """The legal action that `reply` clearly chooses. `observation` may also be just its mask.

    Otherwise it raises IllegalActionError, whose message can be sent back to the model.
    """
    mask: Any = observation.get("action_mask") if isinstance(observation, Mapping) else observation
    if np.shape(mask) not in [(size,) for size in range(MOON_ADD, len(ACTION_NAMES) + 1)]:
        raise HeartsError("read_action needs one observation with its 'action_mask', or that mask.")
    return chosen_action(reply, np.flatnonzero(mask).tolist())


def chosen_action(reply: str, legal: list[int]) -> int:
    if not isinstance(reply, str):
        raise HeartsError(f"A reply must be text, not {shown(reply)}.")
    if not legal:
        raise IllegalActionError("It is not your turn, so no action is legal.")
    if len(reply) > MAX_REPLY_CHARACTERS:
        problem = f"Your reply is longer than {MAX_REPLY_CHARACTERS:,} characters."
    else:
        actions, named = _choices(reply, legal[0])
        names = ", ".join(ACTION_NAMES[action] for action in (actions or named))
        if len(actions) == 1 and actions[0] in legal:
            return actions[0]
        if len(actions) == 1:
            problem = f"{names} is not legal now."
        elif named:
            problem = f"Your reply names {names} but does not clearly choose one."
        else:
            problem = f"Your reply names no {'card' if legal[0] < MOON_ADD else 'choice'}."
    options = " ".join(ACTION_NAMES[action] for action in legal)
    raise IllegalActionError(f"{problem} Reply with exactly one of: {options}")


def _choices(reply: str, a_legal_action: int) -> tuple[list[int], list[int]]:
    """The actions that are chosen most clearly, and all that are named."""
    text = re.sub(r"[^\S\n]+", " ", _UNSAID.sub("", reply).translate(_PLAIN_MARKS).strip())
    try:
        return ([parse_action(text.strip(" *`\"'[]().!"))],) * 2
    except HeartsError:
        pass
    mentions = _mentions(text, a_legal_action)
    if len(mentions) > MAX_MENTIONS:
        return [], sorted({mention.action for mention in mentions})
    # Only what follows a change of mind counts, if anything is named after it.
    changes = _SECOND_THOUGHT.finditer(text, 0, mentions[-1].start if mentions else 0)
    since = max((change.start() for change in changes), default=0)
    mentions = [mention for mention in mentions if mention.start >= since]
    listed = set()
    for one, other in itertools.pairwise(mentions):
        gap = text[one.end : other.start]
        if one.action != other.action and len(gap) < 30 and _ALTERNATIVES.fullmatch(gap):
            listed |= {one, other}
    named = sorted({mention.action for mention in mentions})
    weights = [_weight(text, mention, len(named) == 1) for mention in mentions]
    heaviest = max([1, *weights])
    top = [mention for mention, weight in zip(mentions, weights, strict=True) if weight == heaviest]
    return [] if listed.intersection(top) else sorted({mention.action for mention in top}), named


def _mentions(text: str, a_legal_action: int) -> list[_Mention]:
    """Where `text` names actions of the kind that is asked for."""
    if a_legal_action >= NAME_PASS_OF_ONE:
        pattern, spellings = _COUNT, _COUNTS
    else:
        pattern, spellings = (_MOON, {}) if a_legal_action >= MOON_ADD else (_CARD, _SPELLINGS)
    return [
        _Mention(
            parse_action("".join(spellings.get(p.lower(), p) for p in found.groups() if p)),
            *found.span(),
        )
        for found in pattern.finditer(text)
    ]


def _weight(text: str, mention: _Mention, alone: bool) -> int:
    """How clearly a mention is a choice, from 0 for not at all. `alone`: no other is named."""
    # A letter stands for what is cut off, lest the cut pass for the start of the reply.
    before = (
        "x" * (mention.start > _CONTEXT) + text[max(0, mention.start - _CONTEXT) : mention.start]
    )
    after = text[mention.end : mention.end + _CONTEXT]
    if _DISMISSED.match(after):
        return 0
    if _FINAL.search(before):
        return 6
    if _LABEL.search(before):
        return 5
    start = _CLAUSE_START.match(before)
    if _DOUBT.search(_REASON.sub("", before[start.end() if start else 0 :])):
        return 0
    closes, emphasised = bool(_CLOSES.match(after)), bool(_EMPHASIS.search(before))
    if _VERB.search(before) or _PRAISE.match(after):
        return 3 + emphasised
    if _OPENS.search(before) and (closes or (alone and _EXPLAINED.match(after))):
        return 3 + emphasised
    return int(emphasised and (closes or alone))
