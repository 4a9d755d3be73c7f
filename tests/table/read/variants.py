"""Decodes variants far enough to compare them: one value has many encodings."""


def _numbers(data, start, count, width):
    return [int.from_bytes(data[start + i * width : start + (i + 1) * width], "little") for i in range(count)]


def _keys(metadata):
    """The keys, and the size of the metadata."""
    width = (metadata[0] >> 6) + 1
    (count,) = _numbers(metadata, 1, 1, width)
    offsets = _numbers(metadata, 1 + width, count + 1, width)
    start = 1 + width * (count + 2)
    return [metadata[start + a : start + b] for a, b in zip(offsets, offsets[1:])], start + offsets[-1]


def split_variant(data):
    """The metadata and the value that follows it."""
    size = _keys(data)[1]
    return data[:size], data[size:]


_STRING, _BINARY = 16, 15
_SIZES = [0, 0, 0, 1, 2, 4, 8, 8, 5, 9, 17, 4, 8, 8, 4, None, None, 8, 8, 8, 16]


def _decode(keys, data):
    basic, header = data[0] & 3, data[0] >> 2
    if basic == 1:
        return _STRING, data[1 : 1 + header]
    if basic == 0:
        if header in (_STRING, _BINARY):
            return header, data[5 : 5 + _numbers(data, 1, 1, 4)[0]]
        return header, data[1 : 1 + _SIZES[header]]
    is_object = basic == 2
    count_width = 4 if header & (16 if is_object else 4) else 1
    id_width, offset_width = (header >> 2 & 3) + 1 if is_object else 0, (header & 3) + 1
    (count,) = _numbers(data, 1, 1, count_width)
    ids = _numbers(data, 1 + count_width, count, id_width)
    offsets_start = 1 + count_width + count * id_width
    items_start = offsets_start + (count + 1) * offset_width
    items = [_decode(keys, data[items_start + at :]) for at in _numbers(data, offsets_start, count, offset_width)]
    return ("object", [(keys[id], item) for id, item in zip(ids, items)]) if is_object else ("array", items)


def decode_variant(metadata, value):
    """Primitives as their type and bytes, and objects as pairs in the stored order, which must be that of the keys."""
    return _decode(_keys(metadata)[0], value)
