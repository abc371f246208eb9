"""Scripts in the forms that graphical programs write."""

from datetime import UTC, date, datetime, time
from decimal import Decimal

import pytest

from leadline.model.datasets import DatasetKind
from tests.support.files import write
from tests.support.reading import crawl, read_all


def tables(data, script, name="export.sql"):
    """They must all be whole, and nothing else in the script may be a gap."""
    found = read_all(write(data / name, script))
    for each in found.values():
        assert not each.lost_rows
        assert each.dataset.kind is not DatasetKind.DOCUMENT or not any(each.columns["problem"])
    return found


def types(found):
    return [column.native_type for column in found.dataset.columns]


PHPMYADMIN = """-- phpMyAdmin SQL Dump
SET SQL_MODE = "NO_AUTO_VALUE_ON_ZERO";
START TRANSACTION;
SET time_zone = "+00:00";
CREATE TABLE `pets` (
  `id` int(10) UNSIGNED NOT NULL,
  `owner` int(10) UNSIGNED DEFAULT NULL,
  `name` varchar(20) NOT NULL,
  `tame` bit(1) NOT NULL DEFAULT b'0',
  `photo` blob
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;
INSERT INTO `pets` (`id`, `owner`, `name`, `tame`, `photo`) VALUES
(1, NULL, 'O\\'Malley', b'1', 0x00ff),
(2, 1, 'a\\r\\nb', b'0', '');
DELIMITER $$
CREATE TRIGGER `t` BEFORE INSERT ON `pets` FOR EACH ROW BEGIN DELETE FROM pets; END
$$
DELIMITER ;
CREATE TABLE `tame_pets` (
`id` int(10) unsigned
,`name` varchar(20)
);
DROP TABLE IF EXISTS `tame_pets`;
CREATE ALGORITHM=UNDEFINED DEFINER=`root`@`localhost` VIEW `tame_pets`  AS SELECT 1 ;
ALTER TABLE `pets`
  ADD PRIMARY KEY (`id`),
  ADD KEY `owner` (`owner`) USING BTREE;
ALTER TABLE `pets`
  MODIFY `id` int(10) UNSIGNED NOT NULL AUTO_INCREMENT, AUTO_INCREMENT=3;
ALTER TABLE `pets`
  ADD CONSTRAINT `fk` FOREIGN KEY (`owner`) REFERENCES `pets` (`id`) ON DELETE CASCADE;
COMMIT;
"""


def test_phpmyadmin(data):
    found = tables(data, PHPMYADMIN)
    assert set(found) == {"pets", "export (other text)"}
    assert found["pets"].table.to_pylist() == [
        {"id": 1, "owner": None, "name": "O'Malley", "tame": 1, "photo": b"\0\xff"},
        {"id": 2, "owner": 1, "name": "a\r\nb", "tame": 0, "photo": b""},
    ]
    dataset = found["pets"].dataset
    assert (dataset.primary_key, dataset.foreign_keys[0].columns) == (("id",), ("owner",))
    assert dataset.column("name").collation == "utf8mb4_general_ci"


ADMINER = """-- Adminer 4.8.1 MySQL 8.0.33 dump

SET NAMES utf8;
SET time_zone = '-03:30';
CREATE TABLE `visits` (`at` timestamp, `noted` datetime, `paid` bit(2), `token` binary(2));
INSERT INTO `visits` (`at`, `noted`, `paid`, `token`) VALUES
('2024-01-02 22:00:00',\t'2024-01-02 22:00:00',\tCONV('10', 2, 10) + 0,\tUNHEX('00FF')),
(NULL,\tNULL,\tCONVERT(b'11', UNSIGNED),\tNULL){};
"""


@pytest.mark.parametrize("name", ["export.sql", "export.txt"])
@pytest.mark.parametrize(
    "ending", ["", "\nON DUPLICATE KEY UPDATE `at` = VALUES(`at`), `paid` = VALUES(`paid`)"]
)
def test_adminer_on_mysql(data, ending, name):
    assert tables(data, ADMINER.format(ending), name)["visits"].columns == {
        "at": [datetime(2024, 1, 3, 1, 30, tzinfo=UTC), None],
        "noted": [datetime(2024, 1, 2, 22), None],
        "paid": [2, 3],
        "token": [b"\0\xff", None],
    }


def test_adminer_on_postgresql(data):
    database = """\\connect "{0}";
        CREATE TABLE "public"."notes" ("body" text, "read" boolean) WITH (oids = false);
        INSERT INTO "notes" ("body", "read") VALUES\n('{0}: ENGINE=InnoDB\\',\t'1');
        DELIMITER ;;
        CREATE TRIGGER "t" BEFORE UPDATE ON "public"."notes" EXECUTE FUNCTION f();;
        DELIMITER ;\n"""
    script = "-- Adminer 4.8.1 PostgreSQL 15.4 dump\n" + "".join(map(database.format, "ab"))

    found = tables(data, script)

    assert found["notes"].columns == {"body": ["b: ENGINE=InnoDB\\"], "read": [True]}
    paths = [dataset.path[1:] for dataset in crawl(data)[1]]
    assert paths[1:] == [("a", "public", "notes"), ("b", "public", "notes")]


HEIDISQL = """-- --------------------------------------------------------
-- Host:                         127.0.0.1
-- HeidiSQL Version:             12.1.0.6537
/*!40101 SET NAMES utf8 */;
USE `shop`;
CREATE TABLE IF NOT EXISTS `items` (
\t`id` BINARY(2) NOT NULL,
\t`size` ENUM('S', 'Extra, Large') NULL COLLATE 'utf8mb4_bin',
\t`label` VARCHAR(9) CHARACTER SET latin1,
\t`price` DECIMAL(9, 2) UNSIGNED
) COLLATE='utf8mb4_unicode_ci' ENGINE=InnoDB;
DELETE FROM `items`;
/*!40000 ALTER TABLE `items` DISABLE KEYS */;
REPLACE INTO `items` (`id`, `size`, `label`, `price`) VALUES
\t(_binary 0x00FF, 'S', '\\'Tis', 1.50);
"""


@pytest.mark.parametrize("name", ["export.sql", "export.bak"])
def test_heidisql(data, name):
    found = tables(data, HEIDISQL.replace("\n", "\r\n"), name)["items"]
    assert [*found.table.to_pylist()[0].values()] == [b"\0\xff", "S", "'Tis", Decimal("1.50")]
    assert types(found)[1::2] == ["enum('S','Extra, Large')", "decimal(9,2) unsigned"]
    collations = [column.collation for column in found.dataset.columns]
    assert collations == [None, "utf8mb4_bin", "latin1_swedish_ci", None]


DBEAVER_TABLE = """CREATE TABLE public.events (
\tid serial4 NOT NULL, made timestamp DEFAULT now() NULL, token uuid NULL, "at" timestamptz NULL,
\ttags _int4 NULL, code bpchar(2) NULL, total numeric(9, 2) NULL, raw bytea NULL, done bool NULL,
\tCONSTRAINT events_pkey PRIMARY KEY (id));
"""
DBEAVER_ROWS = """INSERT INTO public.events (token,"at",tags,code,total,raw,done) VALUES
\t ('0a-1'::uuid,'2024-01-02 15:00:00.000 +0300','{1,2}','ab',1.5,decode('00FF','hex'),true),
\t (NULL,'2024-01-02 15:00:00+03',NULL,'it''s'::public."Code",NULL,NULL,false);
"""


def test_dbeaver_on_postgresql(data):
    found = tables(data, DBEAVER_TABLE + DBEAVER_ROWS)["events"]
    assert found.columns == {
        "token": ["0a-1", None],
        "at": [datetime(2024, 1, 2, 12, tzinfo=UTC)] * 2,
        "tags": [[1, 2], None],
        "code": ["ab", "it's"],
        "total": [Decimal("1.50"), None],
        "raw": [b"\0\xff", None],
        "done": [True, False],
    }
    assert types(found)[2:5] == ["integer[]", "character(2)", "numeric(9,2)"]
    assert "the dump does not hold: id, made" in found.notes


def test_dbeaver_s_rows_without_their_table(data):
    assert tables(data, DBEAVER_ROWS)["events"].columns["done"] == [True, False]
    of_mysql = "INSERT INTO shop.users (id,`name`) VALUES\n\t (1,'a\\\\b');"
    assert tables(data, of_mysql)["users"].columns == {"id": [1], "name": ["a\\b"]}


MANAGEMENT_STUDIO = """USE [master]
GO
CREATE DATABASE [Shop] CONTAINMENT = NONE ON  PRIMARY ( NAME = N'Shop', SIZE = 8192KB )
GO
IF (1 = FULLTEXTSERVICEPROPERTY('IsFullTextInstalled'))
begin
EXEC [Shop].[dbo].[sp_fulltext_database] @action = 'enable'
end
GO
ALTER DATABASE [Shop] SET ANSI_NULL_DEFAULT OFF
GO
USE [Shop]
GO
IF NOT EXISTS (SELECT * FROM sys.objects WHERE object_id = OBJECT_ID(N'[dbo].[Shifts]'))
BEGIN
CREATE TABLE [dbo].[Shifts](
\t[Id] [uniqueidentifier] ROWGUIDCOL NOT NULL,
\t[Day] [date] NULL,
\t[Starts] [time](3) NULL,
\t[Made] [datetime] NULL,
\t[Seen] [datetime2](7) NULL,
\t[Sent] [datetimeoffset](0) NULL,
\t[Version] [timestamp] NOT NULL
) ON [PRIMARY]
END
GO
{insert} (N'4d47600b-f875-40b7-b9b8-c4140f1f2682', CAST(0x5B950A00 AS Date), \
CAST(0x03DC050000 AS Time), CAST(0x000000010000012C AS DateTime), \
CAST(0x0780969800005B950A AS DateTime2), CAST(0x003C00005B950A7800 AS DateTimeOffset))
GO
print 'Processed 100 total records'
{insert} (N'4D47600B-F875-40B7-B9B8-C4140F1F2682', CAST(N'1900-01-01' AS Date), \
CAST(N'00:00:01.5000000' AS Time), CAST(N'1900-01-02T00:00:01.000' AS DateTime), \
CAST(N'1900-01-01T00:00:01.0000000' AS DateTime2), \
CAST(N'1900-01-01T02:01:00.0000000+02:00' AS DateTimeOffset))
GO
EXEC dbo.sp_executesql @statement = N'-- Lists them.
CREATE VIEW [dbo].[Late] AS SELECT * FROM Shifts'
GO
""".format(insert="INSERT [dbo].[Shifts] ([Id], [Day], [Starts], [Made], [Seen], [Sent]) VALUES")


def test_management_studio_in_its_old_and_its_new_notation(data):
    found = tables(data, MANAGEMENT_STUDIO.encode("utf-16"))["Shifts"]
    row = {
        "Id": "4D47600B-F875-40B7-B9B8-C4140F1F2682",
        "Day": date(1900, 1, 1),
        "Starts": time(0, 0, 1, 500_000),
        "Made": datetime(1900, 1, 2, 0, 0, 1),
        "Seen": datetime(1900, 1, 1, 0, 0, 1),
        "Sent": datetime(1900, 1, 1, 0, 1, tzinfo=UTC),
    }
    assert found.table.to_pylist() == [row, row]


def test_sql_that_is_run_from_a_text_is_a_gap_unless_it_only_defines_code(data):
    script = MANAGEMENT_STUDIO.replace("CREATE VIEW [dbo].[Late] AS SELECT *", "DELETE")
    assert any(read_all(write(data / "a.sql", script))["a (other text)"].columns["problem"])


def test_a_key_to_a_column_that_the_database_fills_stops_no_scan(data, workspace):
    script = """CREATE TABLE a (id serial PRIMARY KEY, name text);
        CREATE TABLE b (a_id int REFERENCES a (id));
        INSERT INTO a (name) VALUES ('x'), ('y'); INSERT INTO b VALUES (1), (2);"""
    assert not workspace.scan(write(data / "seed.sql", script)).failures
