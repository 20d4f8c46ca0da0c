"""Malformed input for the parsers' property tests."""

from hypothesis import strategies as st

card_like_text = st.text('2390TJQKA1cdhsSH♠♥\ufe0f.,:-= N[]{}"\n\x1b', max_size=20)
_scalars = (
    st.none()
    | st.booleans()
    | st.integers(-3, 60)
    | st.integers()
    | st.floats()
    | st.text(max_size=8)
    | card_like_text
    | st.sampled_from(["QS", "2C 3C", "hearts", "dealer", "add", "omnibus"])
)
json_values = st.recursive(
    _scalars,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(card_like_text, inner, max_size=3),
    max_leaves=6,
)
