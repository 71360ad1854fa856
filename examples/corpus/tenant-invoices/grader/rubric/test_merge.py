from billing.layers import merge


def test_merge_leaves_its_layers_alone() -> None:
    first = {"a": {"b": {"c": 1}}}
    assert merge(first, {"a": {"b": {"c": 2}}}) == {"a": {"b": {"c": 2}}}
    assert first == {"a": {"b": {"c": 1}}}
