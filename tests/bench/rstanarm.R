# Time one whole rstanarm call, given a file, a formula, a family and a number of cores.
# Prints wall seconds, CPU seconds and the smallest bulk ESS.
suppressMessages(library(rstanarm))
arguments <- commandArgs(trailingOnly = TRUE)
data <- read.csv(arguments[1])
grouped <- grepl("|", arguments[2], fixed = TRUE)

whole_call <- function(iter) {
  fit <- (if (grouped) stan_glmer else stan_glm)(
    as.formula(arguments[2]), data = data, family = get(arguments[3])(),
    iter = iter, chains = 4, cores = as.integer(arguments[4]), seed = 1, refresh = 0
  )
  summary(fit)
  fit
}

invisible(suppressWarnings(whole_call(20)))
time <- system.time(fit <- suppressWarnings(whole_call(2000)))
draws <- as.array(fit)
population <- !startsWith(dimnames(draws)[[3]], "b[")
cat("\n", time[["elapsed"]], sum(time[-3]), min(apply(draws[, , population], 3, rstan::ess_bulk)), "\n")
