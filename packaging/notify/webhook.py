#!/usr/bin/python3
"""Posts one `requested` audit record, from standard input, to a chat webhook that takes {"text": ...}.

The webhook's URL is a secret. It stands in the file webhook.url beside this program.
"""

import http.client
import json
import re
import sys
import unicodedata
import urllib.request
from pathlib import Path
from typing import Any

LONGEST_TEXT = 400
TIMEOUT_SECONDS = 20
HARMLESS = set(" ,;.:'\"?-+=/%()")
SPELLED = {"@": "(at)", "#": "(hash)", "&": "(and)", "_": "-", **dict.fromkeys("<[{", "("), **dict.fromkeys(">]}", ")")}


def inert(value: object) -> str:
    """One line in which no chat finds a mention, a link or markup. Chats differ, so only what is known to be
    harmless stays."""
    text = unicodedata.normalize("NFKC", str(value))
    text = "".join(one if one.isalnum() or one in HARMLESS else SPELLED.get(one, " ") for one in text)
    text = re.sub(r"\.(?=\S)", "(dot)", re.sub(r":(?=\S)", "(colon)", text))
    text = " ".join(text.split())
    return text if len(text) <= LONGEST_TEXT else text[:LONGEST_TEXT] + " (cut)"


def message(record: dict[str, Any]) -> str:
    reason = inert(record.get("reason", ""))
    return "\n".join([
        f"{inert(record['user'])} asks for approval: {inert(record['summary'])}",
        f"It waits for {inert(' and '.join(record['approvers']).replace(':', ' '))} until {record['expires']}.",
        f"To review it, run on the bastion: rackhands approve {inert(record['plan_id'])}",
        f"Their reason, in their own words: {reason}" if reason else "They gave no reason.",
    ])


def post(url: str, text: str) -> None:
    # With no handler for redirects, a moved webhook is an error, and not a GET that seems to succeed.
    opener = urllib.request.OpenerDirector()
    for handler in (urllib.request.ProxyHandler, urllib.request.HTTPHandler, urllib.request.HTTPSHandler,
                    urllib.request.UnknownHandler, urllib.request.HTTPDefaultErrorHandler,
                    urllib.request.HTTPErrorProcessor):
        opener.add_handler(handler())
    request = urllib.request.Request(url, json.dumps({"text": text}).encode(), {"Content-Type": "application/json"})
    opener.open(request, timeout=TIMEOUT_SECONDS).close()


def main() -> None:
    record = json.load(sys.stdin.buffer)
    if record["phase"] != "requested":
        return
    url_file = Path(__file__).with_name("webhook.url")
    try:
        post(url_file.read_text(encoding="utf-8-sig").strip(), message(record))
    except (ValueError, http.client.InvalidURL):  # their texts would hold the URL
        sys.exit(f"{url_file} must hold one URL, and nothing else")
    except (OSError, http.client.HTTPException) as problem:
        sys.exit(f"the notice was not posted: {problem}")


if __name__ == "__main__":
    main()
