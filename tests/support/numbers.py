"""How numbers are written: the kind of figure, the page's formatter, a value and its text."""

from agentteam.reports.render.document import Change, Count, Dollars, Share, Tokens

NUMBERS = [
    (kind, name, value, text)
    for kind, name, texts in (
        (Count, "whole", {0: "0", 2.5: "2", 1_234_567: "1,234,567"}),
        (Change, "signed", {0: "0", 1200: "+1,200", -270: "-270"}),
        (Tokens, "compact", {0: "0", 9_999: "9,999", 10_000: "10.0k", 99_949: "99.9k"}),
        (Tokens, "compact", {99_951: "100k", 999_499: "999k", 999_501: "1.00M"}),
        (Tokens, "compact", {1_070_000: "1.07M", 41_234_567_890: "41.2B", 2 * 10**12: "2.00T"}),
        (Dollars, "money", {0: "$0.00", 0.004: "<$0.01", 1234.567: "$1,234.57", -3: "-$3.00"}),
        (Share, "percent", {0: "0%", 0.005: "<1%", 0.125: "12%", 0.994: "99%"}),
        (Share, "percent", {0.996: ">99%", 1: "100%", 1.5: "150%"}),
    )
    for value, text in texts.items()
]
