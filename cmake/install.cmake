install(TARGETS geselle)
