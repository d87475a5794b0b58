title: Bayesian Regression and Hypothesis Testing in Python
author: ""
copyright: ""

# Pages are built from their stored outputs, which nbval checks.
execute:
  execute_notebooks: "off"
  stderr_output: show

# include_patterns below picks the pages; these only spare Sphinx a walk through big folders.
exclude_patterns: [".*", bayeslib, data, dist, tests, docs/_ext, docs/_static]

parse:
  myst_enable_extensions: [amsmath, colon_fence, deflist, dollarmath]

latex:
  use_jupyterbook_latex: false

sphinx:
  local_extensions:
    booksite: docs/_ext
  config:
    # The whole list, to leave out Jupyter Book's live-code and toggle scripts.
    extensions:
      - myst_nb
      - jupyter_book
      - sphinx_book_theme
      - sphinx_comments
      - sphinx_copybutton
      - sphinx_design
      - sphinx_exercise
      - sphinx_external_toc
      - sphinx.ext.autodoc
      - sphinx.ext.mathjax
      - sphinx.ext.napoleon
      - sphinx-mathjax-offline
      - booksite
    include_patterns: ["lectures/*", "docs/*"]
    language: en
    myst_heading_anchors: 4
    exercise_style: solution_follow_exercise
    nb_merge_streams: true
    nb_code_prompt_show: Show the {type}
    nb_code_prompt_hide: Hide the {type}
    default_role: code
    add_module_names: false
    autodoc_member_order: bysource
    autodoc_typehints: none
    napoleon_google_docstring: false
    napoleon_use_ivar: true
    napoleon_use_rtype: false
    toc_object_entries_show_parents: hide
    copybutton_exclude: ".linenos, .gp, .go"
    mathjax3_config:
      options: { menuOptions: { settings: { inTabOrder: false } } }
    html_static_path: [docs/_static]
    html_css_files: [book.css, scrolling.css, exercises.css, explorers.css, print.css]
    html_js_files:
      - [downloads.js, { defer: defer }]
      - [exercises.js, { defer: defer }]
      - [explorers.js, { defer: defer }]
      - [menu.js, { defer: defer }]
      - [print.js, { defer: defer }]
      - [scrolling.js, { defer: defer }]
    html_copy_source: false
    html_favicon: docs/_static/favicon.svg
    html_context: { default_mode: auto }
    html_use_index: false
    html_domain_indices: false
    html_theme_options:
      home_page_in_toc: false
      search_bar_text: Search this book
      navbar_persistent: []
      footer_content_items: []
      show_toc_level: 2
      use_download_button: false
      use_fullscreen_button: false
      pygments_light_style: a11y-high-contrast-light
      pygments_dark_style: a11y-high-contrast-dark
