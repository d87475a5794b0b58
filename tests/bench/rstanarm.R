# Time one whole rstanarm call. Prints wall seconds, CPU seconds and the smallest bulk ESS.
suppressMessages(library(rstanarm))
arguments <- commandArgs(trailingOnly = TRUE)
grouped <- grepl("|", arguments[1], fixed = TRUE)
data <- read.csv(arguments[2])

whole_call <- function(iter) {
  # A plain regression takes under a second, so it stays in one process.
  fit <- (if (grouped) stan_lmer else stan_glm)(
    as.formula(arguments[1]), data = data,
    iter = iter, chains = 4, cores = if (grouped) 2 else 1, seed = 1, refresh = 0
  )
  summary(fit)
  fit
}

invisible(suppressWarnings(whole_call(20)))
time <- system.time(fit <- suppressWarnings(whole_call(2000)))
draws <- as.array(fit)
population <- !startsWith(dimnames(draws)[[3]], "b[")
cat("\n", time[["elapsed"]], sum(time[-3]), min(apply(draws[, , population], 3, rstan::ess_bulk)), "\n")
