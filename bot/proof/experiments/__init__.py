"""The experiments, in the order in which they run. docs/proof.md says what each one answers."""

from bot.proof.experiments import (
    alone,
    hunks,
    old_checks,
    old_failures,
    old_tests,
    peoples_tests,
    reach,
    runs_code,
    small_faults,
    steadiness,
    with_fix,
    without_fix,
)

# The experiments of one round run side by side, and can read the findings of the rounds before it.
ROUNDS = (
    (with_fix.EXPERIMENT,),
    (old_tests.EXPERIMENT, without_fix.EXPERIMENT, old_checks.EXPERIMENT),
    (old_failures.EXPERIMENT, peoples_tests.EXPERIMENT, runs_code.EXPERIMENT),
    (alone.EXPERIMENT,),
    (steadiness.EXPERIMENT,),
)

# These change the headline and the findings, never the outcome.
ADVICE = ((reach.EXPERIMENT,), (small_faults.EXPERIMENT,), (hunks.EXPERIMENT,))
