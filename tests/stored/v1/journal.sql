BEGIN TRANSACTION;
CREATE TABLE names (
        folded BLOB PRIMARY KEY, name BLOB, source BLOB UNIQUE, path BLOB, error TEXT, warning TEXT
    );
INSERT INTO "names" VALUES(X'656D707479',X'656D707479',X'2F617263686976652F726164696F2F656D7074792E776176',X'726164696F2F656D7074792E776176','the file is empty',NULL);
INSERT INTO "names" VALUES(X'6E657773',X'6E657773',X'2F617263686976652F726164696F2F6E6577732E776176',X'726164696F2F6E6577732E776176',NULL,NULL);
CREATE TABLE results (source BLOB PRIMARY KEY, key TEXT, records TEXT);
INSERT INTO "results" VALUES(X'2F617263686976652F726164696F2F6E6577732E776176','ba5359b256af5dd213e8c268','[{"start": 0.0, "end": 6.96, "label": "female", "p_female": 0.9973, "warning": null}, {"start": 6.96, "end": 12.48, "label": "music", "p_female": null, "warning": null}, {"start": 12.48, "end": 19.443, "label": "male", "p_female": 0.0032, "warning": null}]');
COMMIT;
PRAGMA user_version = 1;
