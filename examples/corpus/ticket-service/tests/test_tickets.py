from contextlib import closing
from http.client import HTTPConnection
from uuid import uuid4


def take(desk):
    with closing(HTTPConnection("127.0.0.1", 8080, timeout=10)) as connection:
        connection.request("POST", f"/{desk}")
        response = connection.getresponse()
        assert response.status == 200
        return int(response.read())


def test_each_desk_of_the_running_service_counts_from_one():
    # New names, since the agent may have taken tickets of its own.
    a, b = uuid4().hex, uuid4().hex
    assert [take(desk) for desk in (a, a, b, a, b)] == [1, 2, 1, 3, 2]
