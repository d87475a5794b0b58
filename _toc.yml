format: jb-book
root: lectures/index
parts:
  - caption: Primer
    chapters:
      - file: lectures/00_bayes_rule
  - caption: The lectures
    numbered: 2
    chapters:
      - file: lectures/01_steps_normal_normal
      - file: lectures/02_tinder_testing
      - file: lectures/03_regression_by_hand
      - file: lectures/04_steps_regression
      - file: lectures/05_bikes_regression
      - file: lectures/06_bikes_model_checking
      - file: lectures/07_pigs_random_slopes
      - file: lectures/08_your_own_data
  - caption: Going further
    numbered: 2
    chapters:
      - file: lectures/09_comparing_groups
      - file: lectures/10_wells_and_roaches
      - file: lectures/11_batting_pooling
      - file: lectures/12_when_sampling_fails
  - caption: Look it up
    chapters:
      - file: docs/running
      - file: docs/glossary
      - file: docs/conjugate_families
      - file: docs/r_to_python
      - file: docs/differences
      - file: docs/data
      - file: docs/reading
      - file: docs/regress
      - file: docs/formulas
      - file: docs/questions
      - file: docs/api
      - file: docs/bibliography
  - caption: For maintainers
    chapters:
      - file: docs/checking
      - file: docs/benchmarks
