CREATE TABLE IF NOT EXISTS snowmint_records (
    name  VARBINARY(255)  NOT NULL PRIMARY KEY,
    value VARBINARY(4000) NOT NULL
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS snowmint_identity (
    id        TINYINT         NOT NULL PRIMARY KEY,
    last_loss BIGINT          NOT NULL,
    identity  VARBINARY(2000) NOT NULL
) ENGINE = InnoDB;
