site_name: Glovebox
site_description: Claude fixes issues in an offline sandbox. Glovebox tests the patch and keeps the evidence.
extra: { source: "https://github.com/glovebox-dev/glovebox/blob/main" }
extra_css: [site.css]
strict: true
hooks: [.ci/site.py]
plugins: [search]
theme:
  name: material
  font: false # nothing is loaded from another host
  features: [navigation.sections, navigation.footer, content.code.copy]
  palette:
    - { media: "(prefers-color-scheme: light)", scheme: default, primary: teal }
    - { media: "(prefers-color-scheme: dark)", scheme: slate, primary: teal }
markdown_extensions:
  - pymdownx.superfences
  - toc:
      permalink: true
validation:
  nav: { omitted_files: warn }
  links: { anchors: warn, absolute_links: warn, unrecognized_links: warn }
nav:
  - Glovebox: index.md
  - tutorial.md
  - Set up: [init.md, doctor.md, setup.md]
  - Use it: [prove.md, commands.md, reproduce.md, github.md, sweep.md, backtest.md, audit.md]
  - Read a result: [proof.md, verdicts.md]
  - Configure: [settings.md, models.md, runners.md, sandboxes.md]
  - Assess it: [security.md, testing.md, performance.md]
  - Build on it: [api.md, architecture.md, contributing.md, changelog.md]
