from grovectl.main import main

main()
