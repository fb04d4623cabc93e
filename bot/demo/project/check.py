"""Run the tests and write junit.xml, with nothing but the standard library."""

import sys
import unittest
from xml.etree import ElementTree

suite = ElementTree.Element("testsuite")


class Result(unittest.TextTestResult):
    def stopTest(self, test):
        super().stopTest(test)
        classname, _, name = test.id().rpartition(".")
        case = ElementTree.SubElement(suite, "testcase", classname=classname, name=name)
        for tag, found in (("failure", self.failures), ("error", self.errors), ("skipped", self.skipped)):
            for each, text in found:
                if getattr(each, "test_case", each) is test:
                    ElementTree.SubElement(case, tag).text = text


result = unittest.TextTestRunner(resultclass=Result).run(unittest.defaultTestLoader.discover("."))
ElementTree.ElementTree(suite).write("junit.xml")
sys.exit(not result.wasSuccessful())
