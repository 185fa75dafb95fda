"""Reads the frames and varints of a trace by docs/trace-format.md, with none of heapsake's code."""
import ctypes
import io


class Input(io.BytesIO):
    def more(self):
        return self.tell() < len(self.getbuffer())

    def varint(self):
        first = self.read(1)
        if not first[0]:
            return int.from_bytes(self.read(8), "little")
        length = (first[0] & -first[0]).bit_length()
        return int.from_bytes(first + self.read(length - 1), "little") >> length

    def zigzag(self):
        number = self.varint()
        return -(number + 1) // 2 if number % 2 else number // 2

    def note(self):
        kind = self.varint()
        numbers = [self.varint() for _ in range(self.varint())]
        return kind, numbers + [0] * 12, self.read(self.varint())


def frames(data):
    zstd = ctypes.CDLL("libzstd.so.1")
    content = ctypes.create_string_buffer(1 << 20)
    while data:
        size = zstd.ZSTD_findFrameCompressedSize(data, ctypes.c_size_t(len(data)))
        length = zstd.ZSTD_decompress(content, ctypes.c_size_t(len(content)), data,
                                      ctypes.c_size_t(size))
        assert size > 0 and length > 0
        yield Input(content[:length])
        data = data[size:]
