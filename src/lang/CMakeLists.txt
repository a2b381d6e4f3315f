doppio_folder(lang)
