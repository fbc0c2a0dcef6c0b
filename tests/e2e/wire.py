"""Protobuf by hand, for encodings that the library would not write."""


def varint(value, padding=0):
    groups = [value >> shift & 0x7F for shift in range(0, value.bit_length() or 1, 7)]
    groups += [0] * padding
    return bytes([group | 0x80 for group in groups[:-1]] + groups[-1:])


def nested(number, content):
    return varint(number << 3 | 2) + varint(len(content)) + content
