"""The program of the stored Python traces, which was read from stdin."""


class Store:
    limits = [bytes(30000)]

    def fill(self):
        self.rows = [bytes(10000)]


def pending():
    backlog = [bytes(20000)]
    yield
    return backlog


store, task = Store(), pending()
store.fill()
next(task)
large = bytes(5_000_000)
small = [large]
