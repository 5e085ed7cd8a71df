"""NetBox's settings for the tests. The secrets guard nothing: it listens on loopback, for one run."""

import os

ALLOWED_HOSTS = ["127.0.0.1"]
DATABASES = {
    "default": {
        "ENGINE": "django.db.backends.postgresql",
        "NAME": os.environ["PGDATABASE"],
        "USER": os.environ["PGUSER"],
        "HOST": os.environ["PGHOST"],
        "PORT": os.environ["PGPORT"],
        "CONN_MAX_AGE": 300,
    }
}
REDIS = {
    use: {"HOST": "127.0.0.1", "PORT": int(os.environ["REDIS_PORT"]), "DATABASE": number}
    for number, use in enumerate(["tasks", "caching"])
}
SECRET_KEY = "test-only-" * 6
API_TOKEN_PEPPERS = {1: "test-pepper-" * 5}

# No calls to the internet.
ISOLATED_DEPLOYMENT = True
CENSUS_REPORTING_ENABLED = False
RELEASE_CHECK_URL = None
COPILOT_ENABLED = False
