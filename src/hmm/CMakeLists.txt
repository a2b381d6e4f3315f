doppio_folder(hmm)
