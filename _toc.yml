format: jb-book
root: lectures/index
parts:
  - caption: Chapters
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
  - caption: Appendix
    chapters:
      - file: docs/running
      - file: docs/conjugate_families
      - file: docs/r_to_python
      - file: docs/differences
      - file: docs/glossary
      - file: docs/data
      - file: docs/reading
      - file: docs/regress
      - file: docs/api
      - file: docs/checking
      - file: docs/benchmarks
      - file: docs/waits
      - file: docs/bibliography
