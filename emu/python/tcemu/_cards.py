"""What programs ask of the card around each chip. The answers are those of `tcemu run` (docs/run.md)."""

from typing import NamedTuple


class Card(NamedTuple):
    name: str
    l2_bytes: int
    sm_khz: int
    memory_khz: int
    memory_bus_bits: int


CARDS = {
    "sm_90a": Card("NVIDIA H100", 52_428_800, 1_980_000, 2_619_000, 5120),
    "sm_100a": Card("NVIDIA B200", 132_644_864, 1_965_000, 3_996_000, 7680),
}
