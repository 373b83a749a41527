from guiapp.cli.main import main

main(prog_name="framescope")
