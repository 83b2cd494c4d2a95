# Runs bnlearn's tabu search with its defaults. Argument: a folder with sizes.bin and codes.bin.
# Writes the CPU seconds and then the adjacency matrix, row by row, to answer.bin, as doubles.
suppressMessages(library(bnlearn))
setwd(commandArgs(TRUE)[1])

integers <- function(file) readBin(file, "integer", file.size(file) / 4)
sizes <- integers("sizes.bin")
codes <- matrix(integers("codes.bin"), ncol = length(sizes))
columns <- lapply(seq_along(sizes), function(j) factor(codes[, j], levels = seq_len(sizes[j]) - 1))
table <- setNames(data.frame(columns), paste0("v", seq_along(sizes)))

time <- system.time(graph <- suppressWarnings(tabu(table)))
writeBin(c(time[["user.self"]] + time[["sys.self"]], as.numeric(t(amat(graph)))), "answer.bin")
