import unittest

from durations import parse


class ParseTest(unittest.TestCase):
    def test_seconds(self):
        self.assertEqual(parse("45s"), 45)

    def test_hours(self):
        self.assertEqual(parse("2h"), 7200)

    def test_nonsense_is_refused(self):
        self.assertRaises(ValueError, parse, "soon")
