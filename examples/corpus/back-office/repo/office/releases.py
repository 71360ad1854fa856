def newest(versions: list[str]) -> str:
    """The highest of some versions, which are any number of whole numbers with dots between."""
    return max(versions)
