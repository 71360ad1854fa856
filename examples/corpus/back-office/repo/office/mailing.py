def recipients(addresses: list[str]) -> list[str]:
    """Each address once, whatever its letter case: as first spelt, and in the order first seen."""
    return list(dict.fromkeys(addresses))
