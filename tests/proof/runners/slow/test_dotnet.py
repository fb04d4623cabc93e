"""Results from a real `dotnet test`. xUnit, NUnit and MSTest come only from NuGet, so the adapter is ours."""

import os

from tests.proof.runners.results import states
from tests.support.needs import ROOT

PROJECT = """<Project Sdk="Microsoft.NET.Sdk">
<PropertyGroup>
  <TargetFramework>net$(BundledNETCoreAppTargetFrameworkVersion)</TargetFramework>
  <AssemblyName>Shop.TestAdapter</AssemblyName>
  <IsTestProject>true</IsTestProject><ImplicitUsings>enable</ImplicitUsings>
  <GenerateRuntimeConfigurationFiles>true</GenerateRuntimeConfigurationFiles>
  <GenerateDependencyFile>false</GenerateDependencyFile>
</PropertyGroup>
<ItemGroup>
  <Reference Include="$(MSBuildExtensionsPath)Microsoft.VisualStudio.TestPlatform.ObjectModel.dll" />
  <Reference Include="$(MSBuildExtensionsPath)testhost.dll" />
</ItemGroup>
</Project>"""
ADAPTER = """
using Microsoft.VisualStudio.TestPlatform.ObjectModel;
using Microsoft.VisualStudio.TestPlatform.ObjectModel.Adapter;
class FactAttribute : Attribute {}
[FileExtension(".dll"), DefaultExecutorUri("executor://shop"), ExtensionUri("executor://shop")]
public class Adapter : ITestDiscoverer, ITestExecutor {
  public void DiscoverTests(IEnumerable<string> s, IDiscoveryContext c,
    Microsoft.VisualStudio.TestPlatform.ObjectModel.Logging.IMessageLogger l, ITestCaseDiscoverySink k) {}
  public void Cancel() {}
  public void RunTests(IEnumerable<TestCase> tests, IRunContext context, IFrameworkHandle handle) {}
  public void RunTests(IEnumerable<string> sources, IRunContext context, IFrameworkHandle handle) {
    var filter = context.GetTestCaseFilter(new[] { "FullyQualifiedName" }, _ => null);
    foreach (var method in typeof(Shop.SumTests).GetMethods().Where(each => each.IsStatic)) {
      var test = new TestCase("Shop.SumTests." + method.Name, new Uri("executor://shop"), sources.First());
      if (filter != null && !filter.MatchTestCase(test, _ => test.FullyQualifiedName)) continue;
      var result = new TestResult(test) { Outcome = TestOutcome.Passed };
      try { method.Invoke(null, null); }
      catch (Exception e) {
        result.Outcome = TestOutcome.Failed;
        result.ErrorMessage = e.InnerException.Message;
      }
      handle.RecordResult(result);
    }
  }
}
"""
TESTS = """namespace Shop;
public class SumTests {
  [Fact] public static void Red() { throw new Exception("got -1"); }
  [Fact] public static void Green() {}
}
"""
FILES = {
    "shop.csproj": PROJECT,
    "nuget.config": "<configuration><packageSources><clear/></packageSources></configuration>",
    "Adapter.cs": ADAPTER,
    "SumTests.cs": TESTS,
}


def test_dotnet_reports_and_selects(run, tmp_path):
    env = {
        "PATH": os.pathsep.join([str(ROOT / ".tools/dotnet-sdk/lib/dotnet"), os.environ["PATH"]]),
        "HOME": str(tmp_path),
        "DOTNET_CLI_TELEMETRY_OPTOUT": "1",
        "DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE": "true",
        "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1",
        "MSBUILDDISABLENODEREUSE": "1",
        "UseSharedCompilation": "false",
    }
    found = run("dotnet test", FILES, env=env)
    assert states(found) == {"Shop.SumTests::Red": "failed", "Shop.SumTests::Green": "passed"}
    red = found.tests["Shop.SumTests::Red"]
    assert (red.file, red.gist) == ("SumTests.cs", "got -1")
    alone = run("dotnet test --logger console", select=[red], env=env)
    assert (states(alone), alone.narrowed) == ({"Shop.SumTests::Red": "failed"}, True)
    unbuilt = run("dotnet test", {"SumTests.cs": TESTS.replace("{}", "{ Absent(); }")}, env=env)
    assert (unbuilt.build_failed, unbuilt.find("Shop.SumTests::Green").lacks_name) == (True, True)
