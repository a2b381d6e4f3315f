doppio_folder(decoder)
