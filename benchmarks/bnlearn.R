# Times one job in R's bnlearn. Arguments: the job, and a folder that holds its table.
# Writes the seconds and then the answer to answer.bin, as doubles.
suppressMessages(library(bnlearn))
job <- commandArgs(TRUE)[1]
setwd(commandArgs(TRUE)[2])

names <- readLines("names.txt")
codes <- matrix(readBin("codes.bin", "integer", file.size("codes.bin") / 4), ncol = length(names))
table <- setNames(data.frame(lapply(seq_along(names), function(j) factor(codes[, j]))), names)
rm(codes)

fit_tan <- function() bn.fit(tree.bayes(table, "y"), table, method = "bayes")
fit_naive <- function() bn.fit(naive.bayes(table, "y"), table, method = "bayes")
model <- switch(job, predict_tan = fit_tan(), predict_naive = fit_naive(), sample = read.bif("network.bif"))
call <- switch(job,
  fit_tan = fit_tan,
  fit_naive = fit_naive,
  sample = function() rbn(model, 100000),
  hill_climb = function() hc(table, score = "bic"),
  function() predict(model, table, prob = TRUE)
)

times <- c()
while (length(times) < 3 || sum(times) < 1.5) {
  start <- Sys.time()
  result <- call()
  times <- c(times, as.numeric(Sys.time() - start, units = "secs"))
}

answer <- switch(job,
  sample = unlist(lapply(result[names], function(column) prop.table(base::table(column)))),
  hill_climb = score(result, table, type = "bic"),
  fit_tan = , fit_naive = attr(predict(result, table[1:1000, ], prob = TRUE), "prob"),
  attr(result, "prob")[, 1:1000]
)
writeBin(c(min(times), as.numeric(answer)), "answer.bin")
