doppio_folder(train)
