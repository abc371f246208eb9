"""Titles, headers, units and footers, in the shapes that offices, banks and programs write."""

import pytest

from tests.support.files import write
from tests.support.reading import read_all


def rows(pattern, count=12):
    towns = ("York", "Hull", "Bath", "Ely", "Leeds", "Derby")
    return "".join(
        pattern.format(n=n, day=n + 12, year=2000 + n, sum=n * 137 + 11, town=towns[n % 6]) + "\n"
        for n in range(1, count + 1)
    )


SHAPES = {
    "a bank's details above": (
        '"Konto:";"Giro 0815";\n\n"Von:";"01.01.2024";\n"Bis:";"31.01.2024";\n'
        '"Kontostand:";"1.200,00 EUR";\n\n"Buchungstag";"Text";"Betrag";\n'
        + rows('"{day}.01.2024";"Miete {town}";"-{sum},50";'),
        "Buchungstag|Text|Betrag",
    ),
    "a bank's summary above": (
        "Description,,Summary Amt.\nBeginning balance as of 01/01/2024,,100.00\n"
        "Total credits,,50.00\nTotal debits,,-20.00\n\nDate,Description,Amount,Running Bal.\n"
        + rows("01/{day}/2024,Shop in {town},-{n}.25,{sum}.00"),
        "Date|Description|Amount|Running Bal.",
    ),
    "balances below": (
        "Datum;Text;Soll;Haben;Währung\n"
        + rows("{day}.01.2024;{town};{sum},00;;EUR")
        + "\nAnfangssaldo;5,00;;;\n",
        "Datum|Text|Soll|Haben|Währung",
    ),
    "no header from a bank": (
        rows('"01/{day}/2024","-{sum}.10","*","","PURCHASE {town}"'),
        "column_1|column_2|column_3|column_4|column_5",
    ),
    "indicators by year": (
        '"Data Source","Development Indicators",\n\n"Last Updated Date","2024-03-28",\n\n'
        '"Country Name","Country Code","1960","1961","1962",\n'
        + rows('"{town}","X{n}","","{sum}.5","{n}.25",'),
        "Country Name|Country Code|1960|1961|1962",
    ),
    "numbered footnotes": (
        '"Population, by year"\n"Frequency: Annual"\n"Table: 17-10"\n\n"Geography","2021","2022"\n'
        + rows('"{town}","{sum},100","{sum},200"')
        + '\n\nFootnotes:\n1,"Estimates are final up to the last census."\n'
        + '2,"The table was revised in the spring."\n\nHow to cite: The office, table 17-10.\n',
        "Geography|2021|2022",
    ),
    "a legend below": (
        "Data extracted on 01/02/2024,,,\nDataset:,Jobs by region,,\n,,,\nRegion,2020,2021,2022\n"
        + rows("{town},{sum}.1,:,{n}.5")
        + ",,,\nSpecial value,,,\n:,not available,,\nSource: the labour force survey,,,\n",
        "Region|2020|2021|2022",
    ),
    "many notes below": (
        "year,births,deaths\n"
        + rows("{year},{sum},{n}")
        + "\n"
        + rows("Note {n}: this figure was revised later", 30),
        "year|births|deaths",
    ),
    "a line and a copyright below": (
        "Tabelle: 12411;;\nBevölkerung: Deutschland, Stichtag;;\nStichtag;männlich;weiblich\n"
        + rows("31.12.{year};{sum};{sum}")
        + "__________\n© Statistisches Amt, 2024\nStand: 01.02.2024 / 10:00:00\n",
        "Stichtag|männlich|weiblich",
    ),
    "groups above years": (
        "Table 3. Pupils,,,,\n,,,,\n,Boys,,Girls,\nRegion,2020,2021,2020,2021\n"
        + rows("{town},{sum},{n},{sum},{n}"),
        "Region|Boys 2020|Boys 2021|Girls 2020|Girls 2021",
    ),
    "pandas' two levels": (
        ",price,price,stock\n,min,max,sum\ntown,,,\n" + rows("{town},{n}.5,{sum}.5,{n}"),
        "town|price min|price max|stock sum",
    ),
    "pandas' index": (",town,size\n" + rows("{n},{town},{sum}"), "column_1|town|size"),
    "r's row names": (
        '"town" "size"\n' + rows('"{n}" "{town} East" {sum}'),
        "column_1|town|size",
    ),
    "a logger's units": (
        "time,depth,temperature,speed\nUTC,m,degC,m/s\n"
        + rows("2024-01-{day}T10:00:00Z,{n}.5,{sum}.1,0.{n}"),
        "time|depth|temperature|speed",
    ),
    "an instrument's settings": (
        "Model,UV-1800\nOperator,night shift\nPoints,12\nInterval,0.5\n\nWavelength,Absorbance\n"
        + rows("{sum}.5,0.{n}"),
        "Wavelength|Absorbance",
    ),
    "a title with commas": (
        "Saved from the meter,Run 7 on Monday, March 4\nwavenumber,transmission\n"
        + rows("{sum}.00,98.{n}"),
        "wavenumber|transmission",
    ),
    "analytics' comments": (
        "# --------\n# All Web Site Data\n# 20240101-20240131\n# --------\n\nPage,Views,Rate\n"
        + rows("/{town},{sum},{n}.5%"),
        "Page|Views|Rate",
    ),
    "a header in a comment": (
        "# made by the model\n# town,size,rank\n" + rows("{town},{sum},{n}"),
        "# town|size|rank",
    ),
    "a report's period": (
        'Campaign report\n"January 1, 2024 - January 31, 2024"\nCampaign,Clicks,Cost\n'
        + rows("{town},{sum},{n}.20"),
        "Campaign|Clicks|Cost",
    ),
    "aligned under a title": (
        "STAFF LIST AS OF MAY\n\nNO  FIRST NAME   HOME TOWN       SALARY\n"
        "--- ------------ ----------- ----------\n"
        + rows("{n:<3} Ann          {town:<11} {sum:>7}.00")
        + "\n12 rows selected.\n",
        "NO|FIRST NAME|HOME TOWN|SALARY",
    ),
    "aligned as pandas prints": (
        "     town  size\n" + rows("{n:<2} {town:>6} {sum:>5}"),
        "column_1|town|size",
    ),
    "aligned records": (
        rows("{n:06}  {town:<10}{year}0131  {sum:>8}"),
        "column_1|column_2|column_3|column_4",
    ),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_the_table_is_found_with_all_its_rows_and_no_others(data, shape):
    text, names = SHAPES[shape]
    found = read_all(write(data / "t.csv", text))
    *_, table = (read for name, read in found.items() if "other text" not in name)
    assert ("|".join(table.columns), len(table.table), table.lost_rows) == (names, 12, 0)


def test_aligned_values_may_be_missing_hold_spaces_or_fill_their_field(data):
    late = [(7, "St Ives", 5), (8, "", 123456), (9, "Peterlee", 1)]
    lines = (f"{n:>4} {town:<8}{size:>7} x\n" for n, town, size in [(1, "York", 20)] * 120 + late)
    [found] = read_all(
        write(data / "t.txt", "  NO TOWN       SIZE KIND\n" + "".join(lines))
    ).values()
    assert found.columns["TOWN"][-3:] == ["St Ives", None, "Peterlee"]
    assert found.columns["SIZE"][-3:] == [5, 123456, 1]


@pytest.mark.parametrize(
    ("old", "new"), [("\n", "\r"), (" ", "\xa0"), ("NO  TOWN", "\x1b[1mNO  TOWN\x1b[0m")]
)
def test_aligned_text_is_read_as_a_terminal_or_a_page_shows_it(data, old, new):
    text = "NO  TOWN     SIZE\n" + rows("{n:<3} {town:<8} {sum}")
    clean = read_all(write(data / "t.txt", text))["t"].columns
    assert read_all(write(data / "t.txt", text.replace(old, new)))["t"].columns == clean
    assert list(clean) == ["NO", "TOWN", "SIZE"]


@pytest.mark.parametrize("plain_rows", [0, 120])
@pytest.mark.parametrize("encoding", ["utf-8", "gb18030", "utf-32-le"])
def test_values_may_be_padded_by_bytes_screen_places_or_characters(data, encoding, plain_rows):
    def padded(cell):
        return cell + " " * (20 - len(cell.encode(encoding)) // len(" ".encode(encoding)))

    people = [("佐佐木小次", "名古屋市"), ("山田", "York"), ("Ann Lee", "東京")] * 3
    people = [("Bo", "Hull")] * plain_rows + people
    table = [("NAME", "TOWN", "SIZE"), *((*own, str(n)) for n, own in enumerate(people))]
    text = "".join("".join(map(padded, row)).rstrip() + "\n" for row in table)
    columns = read_all(write(data / "t.txt", text))["t"].columns
    assert list(zip(*columns.values(), strict=True)) == [(*own, n) for n, own in enumerate(people)]


@pytest.mark.parametrize(
    "text",
    [
        "Dear Ann\n\n  Thanks for  the letter.\n  See you  in 2024.\n  Yours  Bo\n",
        "def area(side):\n    size = side * side\n    unit = 2\n    return size * unit\n",
        rows("2024-01-{day} 10:00:00 INFO  started the job for {town}"),
        rows("  {n:>2}. Visit {town} and count the stock"),
    ],
    ids=["letter", "code", "log", "list"],
)
def test_indented_text_is_a_document(data, text):
    [found] = read_all(write(data / "t.txt", text)).values()
    assert found.dataset.kind == "document"
