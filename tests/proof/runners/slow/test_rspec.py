"""Results from a real RSpec."""

from tests.proof.runners.results import lacking, states

SPEC = """
require "calc"
RSpec.describe Calc do
  context "adding" do
    it("sums") { expect(Calc.add(1, 2)).to eq 3 }
    it { expect(1).to eq 1 }
  end
  it("is new") { Calc.mul(1, 2) }
  it("takes more") { Calc.add(1, 2, 3) }
  it("gets nil") { nil.size }
  it("is known") { pending "soon"; raise "no" }
  it("is skipped") { skip "not today" }
end
"""
FILES = {
    ".rspec": "--fail-fast\n--format documentation\n",
    "lib/calc.rb": "module Calc\n  def self.add(a, b) = a - b\nend\n",
    "spec/a_spec.rb": "require 'absent'\n",
    "spec/calc_spec.rb": SPEC,
}
CALC = "spec/calc_spec.rb::Calc::"


def test_rspec_reports_and_selects(run):
    found = run("rspec", FILES)
    assert states(found) == {
        "spec/a_spec.rb": "error",
        **{CALC + name: "failed" for name in ("adding::sums", "is new", "takes more", "gets nil")},
        **{CALC + name: "skipped" for name in ("is known", "is skipped")},
        f"{CALC}adding::(no description)": "passed",
    }
    assert lacking(found) == {"spec/a_spec.rb", f"{CALC}is new", f"{CALC}takes more"}
    assert "got: -1" in found.tests[f"{CALC}adding::sums"].gist
    assert found.tests[f"{CALC}is known"].expected_failure
    assert "is skipped (PENDING: not today)" in found.output
    alone = run("rspec", select=[found.tests[f"{CALC}adding::(no description)"]])
    assert (alone.tally(), alone.narrowed, alone.green) == ("1 passed", True, True)
