doppio_folder(io)
