doppio_folder(fit)
