from tfgen.cli import main

main(prog_name="tfgen")
