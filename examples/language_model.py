"""An instruction model from Hugging Face plays against `random`.

pip install torch transformers
python examples/language_model.py --deals 2
"""

import argparse
from collections.abc import Callable

import hearts_env

PROMPTS_AT_ONCE = 8


def load_model(name: str, reply_tokens: int) -> Callable[[list[str]], list[str]]:
    """A function from prompts to replies, for a chat, base or encoder-decoder model."""
    import transformers

    causal = not transformers.AutoConfig.from_pretrained(name).is_encoder_decoder
    kind = transformers.AutoModelForCausalLM if causal else transformers.AutoModelForSeq2SeqLM
    network = kind.from_pretrained(name, dtype="float32")
    tokenizer = transformers.AutoTokenizer.from_pretrained(name, padding_side="left")
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    settings = {"max_new_tokens": reply_tokens, "pad_token_id": tokenizer.pad_token_id}
    chat = causal and bool(tokenizer.chat_template)

    def model(prompts: list[str]) -> list[str]:
        if chat:
            turns = [[{"role": "user", "content": prompt}] for prompt in prompts]
            prompts = tokenizer.apply_chat_template(
                turns, tokenize=False, add_generation_prompt=True
            )
        replies = []
        for first in range(0, len(prompts), PROMPTS_AT_ONCE):
            some = prompts[first : first + PROMPTS_AT_ONCE]
            inputs = tokenizer(some, padding=True, add_special_tokens=not chat, return_tensors="pt")
            outputs = network.generate(**inputs, **settings, do_sample=False)
            start = inputs["input_ids"].shape[1] if causal else 0
            replies += tokenizer.batch_decode(outputs[:, start:], skip_special_tokens=True)
        return replies

    return model


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--model", default="google/flan-t5-small", help="a name or a folder")
    parser.add_argument("--deals", type=int, default=4, help="each is played from all four seats")
    parser.add_argument("--reply-tokens", type=int, default=16, help="more lets a model reason")
    options = parser.parse_args()
    model = load_model(options.model, options.reply_tokens)
    # With `random` for a fallback, any edge over `random` is the model's own.
    policy = hearts_env.TextPolicy(model, batched=True, fallback="random")
    result = hearts_env.evaluate(policy, "random", deals=options.deals, seats=1, progress=True)
    count, unusable = (result["a"]["replies"][key] for key in ("count", "unusable"))
    print(f"Legal answers: {count - unusable:,} of {count:,} ({1 - unusable / count:.1%})")
    print("Edge over random {:+.2f} ({:+.2f} to {:+.2f})".format(result["edge"], *result["ci95"]))


if __name__ == "__main__":
    main()
