"""Recipes for Go, Rust, Java, Ruby and PHP projects."""

from bot.init.project import Action, Project, Recipe

JVM_MANIFESTS = ("pom.xml", "build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts")

_SETUP_GO = "actions/setup-go@44694675825211faa026b3c33043df3e48a5fa00 # v6.0.0"
_SETUP_JAVA = "actions/setup-java@03ad4de0992f5dab5e18fcb136590ce7c4a0ac95 # v5.6.0"
_SETUP_RUBY = "ruby/setup-ruby@4c56a21280b36d862b5fc31348f463d60bdc55d5 # v1.301.0"
_SETUP_PHP = "shivammathur/setup-php@f3e473d116dcccaddc5834248c87452386958240 # 2.37.2"


def go(project: Project) -> Recipe:
    modules = "$(go list -m -f '{{.Dir}}/...')" if "go.work" in project.files else "./..."
    return Recipe(
        name="Go",
        actions=(Action(_SETUP_GO, {"go-version": "stable", "cache": False}),),
        install=("go mod download",),
        test=f"go test {modules}",
    )


def rust(project: Project) -> Recipe:
    """Return a recipe with no set-up action: the runner's rustup installs the project's toolchain."""
    locked = " --locked" if "Cargo.lock" in project.files else ""
    return Recipe(
        name="Rust",
        actions=(),
        install=(f"cargo test --workspace --no-run{locked}",),
        test="cargo test --workspace --offline --no-fail-fast",
    )


def jvm(project: Project) -> Recipe:
    """Both tools fetch their test runners only when tests run, so the install step runs the tests once."""
    version = {"java-version": "21"}
    if ".java-version" in project.files:
        version = {"java-version-file": project.path(".java-version")}
    actions = (Action(_SETUP_JAVA, {"distribution": "temurin", **version}),)
    has_tests = bool(project.matching("src/test/*", "*/src/test/*", "src/*Test/*", "*/src/*Test/*"))
    if "pom.xml" in project.files:
        test = "./mvnw -B test" if "mvnw" in project.files else "mvn -B test"
        return Recipe("Maven", actions, (f"{test} -Dmaven.test.failure.ignore",), test, has_tests=has_tests)
    test = "./gradlew test --continue" if "gradlew" in project.files else "gradle test --continue"
    return Recipe(
        "Gradle", actions, (f"{test} --no-daemon || true",), f"{test} --offline", has_tests=has_tests
    )


def ruby(project: Project) -> Recipe:
    version = {} if ".ruby-version" in project.files else {"ruby-version": "3.4"}
    folder = {"working-directory": project.folder} if project.folder else {}
    test = "bundle exec rake test"
    if project.matching("spec/*_spec.rb"):
        test = "bundle exec rspec"
    elif "bin/rails" in project.files:
        test = "bin/rails test"
    return Recipe(
        name="Ruby (Bundler)",
        actions=(Action(_SETUP_RUBY, {**version, **folder, "bundler-cache": True}),),
        install=(),
        test=test,
        has_tests=bool(project.matching("spec/*.rb", "test/*.rb")),
    )


def php(project: Project) -> Recipe:
    has_script = "test" in project.table("composer.json", "scripts")
    return Recipe(
        name="PHP (Composer)",
        actions=(Action(_SETUP_PHP, {"php-version": "8.4", "coverage": "none"}),),
        install=("composer install --no-interaction",),
        test="composer test" if has_script else "vendor/bin/phpunit",
        has_tests=has_script or bool(project.matching("phpunit*.xml*", "tests/*.php")),
    )
