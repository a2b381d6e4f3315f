doppio_folder(nnet3)
