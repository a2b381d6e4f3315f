doppio_folder(chain)
