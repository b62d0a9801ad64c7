from adjudge import Item, TrajectorySuite


class Shelf:
    def __init__(self, item):
        self.kettles = 3

    def tools(self):
        return [self.take]

    def take(self) -> str:
        """Takes one kettle."""
        self.kettles -= 1
        return "Taken."

    def state(self):
        return {"kettles": self.kettles}


items = [Item("one", "Take a kettle.", extra={"expected": {"kettles": 2}})]
suite = TrajectorySuite("shop", items, environment=Shelf)


def clerk(messages, tools):
    if messages[-1]["role"] == "tool":
        return "Done."
    return {"tool_calls": [{"function": {"name": "take", "arguments": {}}}]}
