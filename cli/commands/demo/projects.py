"""The demo's invented projects: what their agents load, read and run. Sizes are in tokens."""

from typing import NamedTuple

SONNET, OPUS, HAIKU = "claude-sonnet-4-6", "claude-opus-4-6", "claude-haiku-4-5-20251001"
CODEX, OTHER_CODEX = "gpt-5.3-codex", "gpt-5.4"

# The agents use the first server and the first skill, and none of the others.
SERVERS = {"tracker": 1900, "browser": 5200}
SKILLS = {"migrate": 110, "deploy": 160, "release-notes": 140, "brand-guidelines": 210}


class Project(NamedTuple):
    """One project, and how its agent tends to work."""

    name: str
    runtime: str
    models: tuple[str, str]  # the usual model, and the one that some sessions change to
    calls: int  # in a typical session
    instructions: int
    tasks: tuple[tuple[str, str], ...]  # each a branch and a title
    files: dict[str, int]
    commands: dict[str, int]
    large_file: tuple[str, int]  # some sessions read it early, and then carry it

    @property
    def folder(self) -> str:
        return f"/projects/{self.name}"


PROJECTS = (
    Project(
        name="storefront",
        runtime="claude",
        models=(SONNET, OPUS),
        calls=64,
        instructions=6200,
        tasks=(
            ("SHOP-412-checkout", "Move checkout to the new payments API"),
            ("SHOP-412-checkout", "Fix the flaky checkout test"),
            ("SHOP-398-search", "Add filters to product search"),
            ("main", "Upgrade React and fix what breaks"),
            ("SHOP-431-cart", "Keep the cart after signing in"),
            ("SHOP-398-search", "Find why search is slow on phones"),
            ("SHOP-440-images", "Lazy-load the product images"),
        ),
        files={
            "src/checkout/PaymentForm.tsx": 3100,
            "src/checkout/checkout.test.ts": 2400,
            "src/cart/useCart.ts": 1300,
            "src/search/Filters.tsx": 1900,
            "src/api/client.ts": 900,
            "package.json": 600,
        },
        commands={"npm test": 1500, "npm run lint": 350, "git diff": 900, "git status": 90},
        large_file=("src/api/schema.generated.ts", 24_000),
    ),
    Project(
        name="data-pipeline",
        runtime="claude",
        models=(OPUS, SONNET),
        calls=30,
        instructions=1400,
        tasks=(
            ("backfill-orders", "Backfill the orders table"),
            ("main", "Find why the nightly job drops rows"),
            ("dedupe-events", "Remove duplicate click events"),
            ("backfill-orders", "Make the backfill resumable"),
            ("main", "Speed up the revenue rollup"),
        ),
        files={
            "jobs/nightly.py": 4200,
            "jobs/backfill.py": 2600,
            "models/orders.sql": 1700,
            "tests/test_nightly.py": 3300,
        },
        commands={"pytest -x": 2600, "dbt run --select orders": 5200, "git log -5": 300},
        large_file=("logs/nightly.log", 22_000),
    ),
    Project(
        name="billing-api",
        runtime="codex",
        models=(CODEX, OTHER_CODEX),
        calls=36,
        instructions=2600,
        tasks=(
            ("BILL-77-proration", "Prorate plan changes by the day"),
            ("BILL-81-webhooks", "Retry failed webhooks with backoff"),
            ("main", "Review the invoice rounding"),
            ("BILL-77-proration", "Add tests for mid-month upgrades"),
        ),
        files={"invoice/invoice.go": 2900, "plans/prorate.go": 1600, "webhooks/send.go": 2100},
        commands={"go test ./...": 1900, "go vet ./...": 120, "rg -n Prorate": 700},
        large_file=("openapi.yaml", 9_500),
    ),
)
