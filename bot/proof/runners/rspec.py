"""RSpec. SPEC_OPTS loads hooks/rspec.rb, which listens beside the project's own formatters."""

from functools import partial

from bot.proof.runners import names
from bot.proof.runners.records import read_records
from bot.proof.runners.runner import Runner

RUNNER = Runner(
    "rspec",
    partial(read_records, lacks_name=names.in_ruby),
    suffixes=(".rb",),
    declaration=r"^[ \t]*RSpec\.(?:describe|feature)\b|^(?:describe|feature)[ (]",
    config=(".rspec", ".rspec-local", "spec_helper.rb", "rails_helper.rb"),
    setup='export SPEC_OPTS="${SPEC_OPTS:-} --require $GLOVEBOX_HOOKS/rspec.rb"',
)
