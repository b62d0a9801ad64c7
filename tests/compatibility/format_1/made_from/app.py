import os


def old(prompt):
    if prompt == "310 + 47" and os.environ.get("OUTAGE"):
        raise ConnectionError("the service is down")
    return "The answer is 5." if prompt == "2 + 3" else "I cannot say."


def new(prompt):
    total = sum(map(int, prompt.split("+")))
    return {"content": f"The answer is {total}.", "usage": {"output_tokens": 4, "cost": 0.25}}


def judge(prompt):
    return "Both will do. [[Tie]]"
