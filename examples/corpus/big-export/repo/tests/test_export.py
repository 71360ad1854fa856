import io
import random

from export import read_lines

NAMES = ["Zoë Müller", "Søren Ågård", "Łucja Żak", "山田 花子", "Ελένη Νικολάου", "Ann Lee"]


def test_a_small_export():
    assert list(read_lines(io.BytesIO("Zoë\r\n\nAnn".encode()))) == ["Zoë", "", "Ann"]


def test_a_big_export():
    rng = random.Random(11)
    written = [f"{n},{rng.choice(NAMES)},{rng.choice(NAMES)}" for n in range(6000)]
    read = list(read_lines(io.BytesIO("\r\n".join(written).encode())))
    for wrote, got in zip(written, read, strict=False):
        print(f"wrote {wrote}\n read {got}")
    same = read == written
    assert same, "the export was not read as it was written"
