# mkdocs build --strict; then open site/index.html.
site_name: bnkit
use_directory_urls: false  # so that the site opens from a folder, with no server
hooks: [docs/hooks.py]
exclude_docs: |
  hooks.py
  __pycache__/
not_in_nav: /examples/
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: readthedocs  # comes with MkDocs, fonts included
  highlightjs: false  # it would come from a CDN; Pygments colours the code instead
  navigation_depth: 3
extra_css: [manual.css, pygments.css]

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: {permalink: true}

plugins:  # without search, which needs a server
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: numpy
            # A named classifier refers to its shared parameters as **parameters.
            docstring_options: {warn_unknown_params: false, warn_missing_types: false}
            docstring_section_style: list
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_bases: false
            show_labels: false
            separate_signature: true
            merge_init_into_class: true
            inherited_members: true
            filters:  # private names, and the methods that work on codes
              - "!^_"
              - "!^(of|of_pairs|of_holders|take|adjusted|compared_counts|ranks|encode_column)$"
              - "!^(read_as|reader|require_classes|with_states)$"

nav:
  - Start:
      - index.md
      - Coming from another library: other-libraries.md
  - Tutorials:
      - An analyst with a file: tutorial-analyst.md
      - A modeller with a hypothesis: modelling.md
      - A researcher with a new topology: tutorial-researcher.md
  - Topics:
      - Data: [tables.md, stats19.md, scale.md]
      - Analysis: [commands.md, Findings: findings.md, studies.md, analysis.md]
      - Models: [classifiers.md, topologies.md, networks.md, structure.md]
      - Association rules: [rules.md, baskets.md]
      - Looking at results: [pictures.md, report.md, explorer.md]
      - Files: [json.md, formats.md]
  - Studies: [study-rules.md, study-weighted.md, study-tan.md]
  - About: [prediction.md, performance.md, limits.md, design.md]
  # docs/hooks.py adds the reference.
