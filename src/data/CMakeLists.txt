doppio_folder(data)
