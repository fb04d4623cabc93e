"""What a file's path says about it. Only the runner's results say which files are tests."""

import re
from pathlib import PurePosixPath

from bot.guard.globs import compile_globs
from bot.guard.kinds import is_lock_file, is_manifest
from sandbox.repo.folder import ancestors

# In lower case, as paths are folded before they are matched.
_PROGRAMS = (
    "*.{py,pyi,pyx,pxd,pxi,rs,go,c,h,cc,cpp,cxx,hh,hpp,hxx,inl,ipp,tcc,cu,m,mm,s,asm,f,f90,f95,zig,nim,d,v}",
    "*.{js,cjs,mjs,jsx,ts,cts,mts,tsx,coffee,java,kt,kts,scala,groovy,clj,cljs,cljc,cs,fs,vb,swift,dart}",
    "*.{rb,rake,php,pl,pm,lua,r,jl,ex,exs,erl,hrl,hs,ml,mli,elm,lisp,el,scm,tcl,sh,bash,zsh,fish,ps1,bat,awk}",
    "*.{sol,tf,nix,vim,proto,thrift,graphql,y,yy,l,g4,pest,lalrpop,lark,peg,pegjs,inc,def}",
)
_BUILD_FILES = (
    "{makefile,gnumakefile,makefile.am,makefile.in,justfile,rakefile,cmakelists.txt,meson.build,configure.ac}",
    "*.{mk,cmake,gradle,gradle.kts,bzl,bazel}",
)
_TEMPLATES = (
    "*.{html,htm,j2,jinja,jinja2,tmpl,tpl,gotmpl,mako,erb,haml,slim,hbs,mustache,ejs,pug,njk,liquid,twig}",
    "*.{vue,svelte,astro,ftl,xsl,xslt,css,scss,sass,less,sql}",
)
# A build or a framework finds these without being told their names.
_FOUND_UNASKED = (
    "*.{razor,cshtml,jsp,props,targets}",
    "*.{h,hpp,c,cpp,py,pc,cmake}.in",
    "{dockerfile,manifest.in,meson.options,meson_options.txt,tsconfig*.json,.babelrc}",
    "{templates,migrations,migrate}/",
)
_EXPECTED_OUTPUT = (
    "{testdata,test_data,test-data,fixtures,__fixtures__,snapshots,__snapshots__,golden,goldens,expected}/",
    "*.{golden,snap,ambr,expected,stdout,stderr}",
    "{*.approved.*,*.verified.*}",
)
_NAMED_AS_EXPECTED = ("*{expected,golden,snapshot,fixture}*", "{,test,test_,test-}{vectors,cases}/")
_NOT_SHIPPED = ("{doc,docs,example,examples,sample,samples,bench,benches,benchmarks}/",)
_NOTICES = (
    "{readme,changelog,changes,history,news,authors,contributors,contributing,license,copying,notice}",
    "{readme,changelog,changes,history,news,authors,contributors,contributing,license}*.{md,rst,txt,adoc}",
    "{.github,.changeset,changelog.d,newsfragments}/",
    "/glovebox.toml",  # no run reads it from the patch
)
_MARKUP = "*.{md,mdx,markdown,rst,adoc,asciidoc,rdoc,pod}"
_PROSE = (_MARKUP, "{doc,docs,man}/")
_TEST_FILES = (
    "{test[_-]*,test.*,tests.*,*[._-]test.*,*[._-]tests.*,*[._-]spec.*,*[._-]unittest.*}",
    "{check.*,checks.*,check[_-]*,selftest*,unittest*,runtests*}",
    "*{test,tests}.{java,kt,scala,cs,php,swift}",
)
_HELPERS = (
    "{test,tests,testing,spec}{,_,-}{util,utils,helper,helpers,support,lib,common,setup,tools}{.*,/}",
    "{setuptests,test{,_,-}{assert,asserts,assertions,matchers,fixtures}}.*",
)
_MAYBE_HELPERS = ("{helper,helpers,support,asserts,assertions,matchers,factories,mocks,fakes}.*", "*.mock.*")
_TEST_SETTINGS = (
    "{{test,tests,testing,ci}{,_}settings,settings_{test,tests,testing,ci}}.py",
    "**/{settings,config,environments}/{test,tests,testing,ci}.{py,rb,exs,js,cjs,mjs,ts,json,yml,yaml,toml}",
)
_TEST_AFFIX = re.compile(r"(?<=/)test_(?=[^/]*$)|[._](?:test|spec)(?=\.\w+$)")
_TEST_FOLDERS = ("test", "tests", "__tests__", "unittest", "unittests", "testsuite")
_AMBIGUOUS_TEST_FOLDERS = ("spec", "specs", "testing", "e2e", "t", "integration", "cypress")


def _matches(globs: tuple[str, ...], path: str) -> bool:
    return bool(compile_globs(globs).match(path.lower()))


def _name(path: str) -> str:
    return PurePosixPath(path).name


def is_program(path: str) -> bool:
    return _matches(_PROGRAMS, _name(path))


def is_build_file(path: str) -> bool:
    return _matches(_BUILD_FILES, _name(path))


def is_code(path: str) -> bool:
    """Whether the file is a program, build file, manifest or lock file."""
    return is_program(path) or is_build_file(path) or is_manifest(path) or is_lock_file(path)


def is_template(path: str) -> bool:
    """Whether the file looks like a template, a style sheet or a query."""
    return _matches(_TEMPLATES, path) and not _matches(_NOT_SHIPPED, path)


def is_found_unasked(path: str) -> bool:
    return _matches(_FOUND_UNASKED, path) and not _matches(_NOT_SHIPPED, path)


def may_be_helper(path: str) -> bool:
    return _matches(_MAYBE_HELPERS, _name(path)) or is_among_doubles(path)


def is_among_doubles(path: str) -> bool:
    return _matches(("{mock,mocks,fake,fakes}/",), path)


def is_helper(path: str) -> bool:
    """Whether the file or a folder above it has a name such as `testutils`."""
    return _matches(_HELPERS, path)


def is_test_settings(path: str) -> bool:
    """Whether the file is named as an application's settings for its tests."""
    return _matches(_TEST_SETTINGS, path)


def is_expected_output(path: str) -> bool:
    """Whether the file is named as a fixture, a snapshot or a golden file, or is in a folder of them."""
    return _matches(_EXPECTED_OUTPUT, path) or (not is_program(path) and _matches(_NAMED_AS_EXPECTED, path))


def may_be_shipped(path: str) -> bool:
    return not _matches((*_NOT_SHIPPED, *_NOTICES), path)


def is_document(path: str) -> bool:
    return _matches((*_NOTICES, *_PROSE), path) and not is_expected_output(path)


def is_text(path: str) -> bool:
    """Whether a document is one by its own name, and not only by its folder's, as `docs/api.json` is."""
    return _matches((*_NOTICES, _MARKUP), path)


def has_test_name(path: str) -> bool:
    return _matches(_TEST_FILES, _name(path))


def is_named_as_tests(path: str) -> bool:
    return has_test_name(path) or any(map(is_test_folder, ancestors(path)))


def subject_of(path: str) -> str:
    """The path of `calc.go` for that of `calc_test.go`, and likewise in other languages."""
    return _TEST_AFFIX.sub("", path)


def is_test_folder(folder: str) -> bool:
    """Whether the folder's name can only mean tests."""
    name = _name(folder).lower()
    return name in _TEST_FOLDERS or name.endswith((".tests", "_tests", "-tests"))


def may_be_test_folder(folder: str) -> bool:
    """Whether the name can mean tests. `spec` and `testing` are also names of source packages."""
    return is_test_folder(folder) or _name(folder).lower() in _AMBIGUOUS_TEST_FOLDERS
