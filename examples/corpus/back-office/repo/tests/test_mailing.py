from office.mailing import recipients


def test_nobody_is_written_to_twice():
    addresses = ["ada@example.com", "bo@example.com", "Ada@example.com"]
    assert recipients(addresses) == addresses[:2]
