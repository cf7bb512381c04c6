- name: DABench 18
  folder: dabench 18
  steps:
  - |-
    df = read_table('unemployement_industry.csv')
    print(df.shape)
    df.head()
  - |-
    x = df['Mar.2019'].dropna()
    q1, q3 = x.quantile([0.25, 0.75])
    kept = x[x.between(q1 - 1.5 * (q3 - q1), q3 + 1.5 * (q3 - q1))]
    print(len(x), len(kept), kept.mean(), kept.std())
  answer: After pruning 5 outliers (beyond 1.5 × IQR) from 67 values, the mean is **171.44** and the standard
    deviation **188.25**.

- name: DABench 58
  folder: dabench 58
  steps:
  - |-
    df = read_table('estimated_numbers.csv')
    print(df.shape)
    df.head()
  - |-
    missing = df[['No. of cases_min', 'No. of deaths_max']].isna().mean() * 100
    missing
  answer: '36.45% of `No. of cases_min` is missing, against 38.79% of `No. of deaths_max`: a gap of 2.34
    percentage points.'

- name: DABench 114
  folder: dabench 114
  steps:
  - |-
    df = read_table('2015.csv')
    print(df.shape)
    df.head()
  - SELECT Country, "Happiness Score" FROM '2015.csv' ORDER BY 2 DESC LIMIT 3
  answer: '**Switzerland** is highest, at 7.587, just ahead of Iceland (7.561) and Denmark (7.527).'

- name: DABench 129
  folder: dabench 129
  steps:
  - |-
    df = read_table('titanic.csv')
    print(df.shape)
    print(df.dtypes)
    df.describe()
  - |-
    import math
    fares = df['Fare'].tolist()
    mean = sum(fares) / len(fares)
    sd = math.sqrt(sum((f - mean) ** 2 for f in fares) / len(fares))
    print(f'mean={mean:.2f} sd={sd:.2f}')
  answer: Across all 891 passengers the mean fare is 32.20, with a population standard deviation of 49.67.

- name: DABench 133
  folder: dabench 133
  steps:
  - |-
    df = read_table('titanic.csv')
    print(df.shape)
    df.isna().sum()
  - |-
    clean = df.dropna(subset=['Cabin']).copy()
    median = clean['Age'].median()
    clean['Age'] = clean['Age'].fillna(median)
    print(len(clean), median, clean['Age'].isna().sum())
  answer: Dropping the 687 rows with no cabin leaves 204 of 891. Missing ages were filled with the median,
    36.

- name: DABench 139
  folder: dabench 139
  steps:
  - |-
    df = read_table('election2016.csv')
    print(df.shape)
    df.head()
  - |-
    from scipy import stats
    w, p = stats.shapiro(df['per_dem'])
    print(w, p)
  answer: The Shapiro-Wilk test gives W = 0.941 and p < 0.001, well below 0.05, so the share is not normally
    distributed.

- name: DABench 144
  folder: dabench 144
  steps:
  - |-
    df = read_table('election2016.csv')
    print(df.shape)
    df.head()
  - |-
    from scipy.stats import anderson
    for c in ['per_dem', 'per_gop']:
        r = anderson(df[c])
        print(c, round(df[c].mean(), 2), round(df[c].std(), 3), r.statistic, r.critical_values[2])
  answer: |-
    | Party | Mean | Std. dev. |
    |---|---|---|
    | Democratic | 32% | 0.153 |
    | Republican | 64% | 0.156 |

    Both statistics exceed the 5% critical value, so neither is normal.

- name: DABench 176
  folder: dabench 176
  steps:
  - |-
    df = read_table('titanic.csv')
    print(df.shape)
    df.head()
  - |-
    SELECT median(Age) AS median_age, count(Age) AS n FROM 'titanic.csv'
    WHERE Sex = 'male' AND Survived = 1 AND Fare > (SELECT avg(Fare) FROM 'titanic.csv')
  answer: The median age of these 30 men is 31.5 years.

- name: DABench 179
  folder: dabench 179
  steps:
  - |-
    df = read_table('titanic.csv')
    print(df.shape)
    df.head()
  - |-
    sub = df.query('Survived == 1 and Pclass == 1').dropna(subset=['Age', 'Fare'])
    r = sub['Age'].corr(sub['Fare'])
    len(sub), r
  answer: Among 122 first-class survivors there is a weak negative correlation (r = −0.123).

- name: DABench 217
  folder: dabench 217
  steps:
  - |-
    df = read_table('ferret-Pitt-2-preinf-lib2-100_sitediffsel.csv')
    print(df.shape)
    df.head()
  - |-
    top = df.nlargest(3, 'positive_diffsel')[['site', 'positive_diffsel']]
    top
  answer: Site 57 has the highest value, 6.45.

- name: DABench 234
  folder: dabench 234
  steps:
  - |-
    df = read_table('city_departments_in_current_budget.csv')
    print(df.shape)
    df.head()
  - |-
    days = (pd.to_datetime(df.budget_year_end) - pd.to_datetime(df.budget_year_start)).dt.days
    print(days.mean(), days.nunique())
  answer: A budget year lasts 364 days on average across the 38 departments.

- name: DABench 255
  folder: dabench 255
  steps:
  - |-
    df = read_table('gapminder_gdp_asia.csv')
    print(df.shape)
    df.head()
  - |-
    s = df['gdpPercap_2007'].agg(['mean', 'std', 'count'])
    print(s.round(2))
  answer: In 2007, GDP per capita averaged $12,473.03 over 33 countries (about $12.5k), with a standard
    deviation of $14,154.94.

- name: DABench 309
  folder: dabench 309
  steps:
  - |-
    df = read_table('titanic.csv')
    print(df.shape)
    df.head()
  - |-
    from scipy import stats
    rows = []
    for c in ['Age', 'Fare']:
        x = df[c].dropna()
        rows.append({'Variable': c, 'Skewness': stats.skew(x), 'Kurtosis': stats.kurtosis(x), 'Within 1 SD': int(((x - x.mean()).abs() <= x.std()).sum())})
    result = pd.DataFrame(rows)
    result
  answer: |-
    | Variable | Skewness | Kurtosis | Within 1 SD |
    |---|---|---|---|
    | Age | 0.39 | 0.17 | 516 |
    | Fare | 4.78 | 33.20 | 818 |

    Fare is far more skewed than age.

- name: DABench 410
  folder: dabench 410
  steps:
  - |-
    df = read_table('titanic_train.csv')
    print(df.shape)
    df.head()
  - |-
    from scipy.stats import ks_2samp
    dead = df[df.Survived == 0].dropna(subset='Age')
    m, f = dead[dead.Sex == 'male'].Age, dead[dead.Sex == 'female'].Age
    m.plot.kde(label='Male'); f.plot.kde(label='Female'); plt.legend(); plt.title('Age')
    ks = ks_2samp(m, f)
    print(ks)
    dead.groupby('Sex').Age.agg(['count', 'mean'])
  answer: Men who died were older on average (31.6 years, n=360) than women (25.0 years, n=64). The difference
    is significant (D = 0.213, p = 0.0120).

- name: DABench 413
  folder: dabench 413
  steps:
  - |-
    df = read_table('titanic_train.csv')
    print(df.shape)
    print(df.groupby('Embarked').size())
  - |-
    from scipy.stats import pearsonr
    c = df[df.Embarked == 'C']
    r, p = pearsonr(c.Pclass, c.Fare)
    print(f'r = {r:.2f}, p = {p:.4f}, n = {len(c)}')
  answer: 'For the 168 Cherbourg passengers, r = -0.53: a higher class number goes with a lower fare.'

- name: DABench 472
  folder: dabench 472
  steps:
  - |-
    df = read_table('oecd_education_spending.csv')
    print(df.shape)
    df.head()
  - SELECT round(avg(Value), 2) AS mean, count(Value) AS n, count(*) AS total FROM df
  answer: The mean is 2.58, over 159 values; 31 blanks were ignored.

- name: DABench 506
  folder: dabench 506
  steps:
  - |-
    df = read_table('hotel_data.csv')
    print(df.shape)
    print(df.dtypes)
    df.describe()
  - |-
    mean = df.review_count.mean()
    print(round(mean, 2), df.review_count.median())
  answer: A hotel has 1,013.53 reviews on average, roughly 1,000. The median is only 177.

- name: DABench 510
  folder: dabench 510
  steps:
  - |-
    df = read_table('hotel_data.csv')
    print(df.shape)
    df.head()
  - |-
    ok = df[(df.review_count >= 100) & df.brand_name.notna() & df.star_rating.notna()]
    brands = ok.groupby('brand_name').star_rating.agg(['mean', 'size'])
    brands = brands[brands['size'] >= 10].sort_values('mean', ascending=False)
    brands.head()
  answer: '**Preferred Hotels & Resorts** leads with 4.39 stars over 19 hotels.'

- name: DABench 520
  folder: dabench 520
  steps:
  - |-
    df = read_table('titanic.csv')
    print(df.shape)
    df.head()
  - |-
    df['FamilySize'] = df.SibSp + df.Parch
    r = df.FamilySize.corr(df.Survived)
    print(r)
    rate = df.groupby('FamilySize').Survived.mean()
    rate
  answer: 'The correlation is only 0.02. The relation is not linear: 30% of those alone survived, and
    72% of those with 3 relatives.'

- name: DABench 528
  folder: dabench 528
  steps:
  - |-
    df = read_table('titanic_test.csv')
    print(df.shape)
    df.head()
  - |-
    q1, q3 = np.percentile(df.Fare.dropna(), [25, 75])
    high = q3 + 1.5 * (q3 - q1)
    out = df[(df.Fare > high) | (df.Fare < q1 - 1.5 * (q3 - q1))]
    print(high, len(out), out.PassengerId.tolist())
  answer: There are 55 outliers (13.2% of the 418 passengers), all above 66.91.

- name: DABench 542
  folder: dabench 542
  steps:
  - |-
    df = read_table('abalone.csv')
    print(df.shape)
    df.head()
  - 'print(df[''length''].mean())  # fails'
  - print(round(df['Length'].mean(), 2))
  answer: The mean length of the 4,177 abalone is 0.52.

- name: DABench 574
  folder: dabench 574
  steps:
  - |-
    df = read_table('tr_eikon_eod_data.csv')
    print(df.shape)
    df.head()
  - |-
    p = df.dropna()[['MSFT.O', 'SPY', '.VIX']]
    p = (p - p.min()) / (p.max() - p.min())
    c = p.corr()
    c.round(2)
  answer: |-
    - MSFT and SPY: 0.94
    - MSFT and VIX: -0.43
    - SPY and VIX: -0.58

- name: DABench 586
  folder: dabench 586
  steps:
  - |-
    df = read_table('20170413_000000_group_statistics.csv')
    print(df.shape)
    df.head()
  - |-
    df.columns = df.columns.str.strip()
    total = df['num. calls abandoned'].fillna(0).sum()
    print('Abandoned:', total)
  answer: Callers abandoned 9 calls.

- name: DABench 647
  folder: dabench 647
  steps:
  - |-
    df = read_table('random_stock_data.csv')
    print(df.shape)
    df.head()
  - |-
    from scipy import stats
    df['Price Range'] = df.High - df.Low
    print(df['Price Range'].describe())
    p = stats.shapiro(df['Price Range']).pvalue
    print(p)
  answer: The range averages 0.32 (SD 0.26). With p = 5.5e-35, it is not normal.

- name: DABench 665
  folder: dabench 665
  steps:
  - |-
    df = read_table('YAHOO-BTC_USD_D.csv')
    print(df.shape)
    df.head()
  - |-
    close = df.Close.fillna(df.Close.mean())
    lo, hi = close.quantile([.25, .75])
    df['Price Category'] = np.select([close >= hi, close <= lo], ['High', 'Low'], 'Medium')
    t = df['Price Category'].value_counts().to_frame('Count')
    t['Share'] = t.Count / t.Count.sum()
    t
  answer: |-
    | Price Category | Count | Share |
    |---|---|---|
    | Medium | 1,088 | 0.50 |
    | Low | 544 | 0.25 |
    | High | 544 | 0.25 |

- name: DABench 685
  folder: dabench 685
  steps:
  - |-
    df = read_table('ravenna_250715.csv')
    print(df.shape)
    df.head()
  - |-
    from scipy.stats import pearsonr
    res = pearsonr(df.pressure, df.wind_speed)
    res
  answer: r = 0.34 with p = 0.1023, which is above 0.05, so it is not significant at the 95% level.

- name: DABench 719
  folder: dabench 719
  steps:
  - |-
    df = read_table('auto-mpg.csv')
    print(df.shape)
    df.head()
  - SELECT avg(mpg) AS mean, median(mpg) AS median FROM 'auto-mpg.csv'
  answer: The mean is 23.45 mpg and the median 22.75 mpg.

- name: DABench 726
  folder: dabench 726
  steps:
  - |-
    df = read_table('auto-mpg.csv')
    print(df.shape)
    df.head()
  - |-
    hp = pd.to_numeric(df.horsepower, errors='coerce')
    log = np.log(hp.fillna(hp.mean()))
    result = {'missing': int(hp.isna().sum()), 'mean': round(log.mean(), 2), 'sd': round(log.std(), 2)}
    print(result)
  answer: After the log transformation the mean is 4.59 and the standard deviation 0.34.

- name: the year by region
  folder: sales-year
  request: What was revenue by region in 2025?
  steps:
  - |-
    from pathlib import Path
    files = sorted(Path().glob('sales *'))
    sales = pd.concat([read_table(f).assign(File=f.name) for f in files], ignore_index=True)
    print(len(files), sales.shape)
    sales.head()
  - |-
    by = sales.groupby('Region').Revenue.sum().sort_values(ascending=False)
    print(by.sum())
    by
  answer: |-
    Revenue for 2025 was **1,393,939.09** from 558 orders in 12 files.

    | Region | Revenue |
    |---|---|
    | North | 366,088.47 |
    | München | 365,371.66 |
    | South | 358,711.75 |
    | 東京 | 303,767.21 |

    North leads with 26.3% of the total, only 716.81 ahead of München.

- name: the year by month, charted
  folder: sales-year
  request: Chart monthly revenue and tell me the best and worst month.
  steps:
  - |-
    from pathlib import Path
    files = sorted(Path().glob('sales *'))
    sales = pd.concat([read_table(f).assign(File=f.name) for f in files], ignore_index=True)
    print(len(files), sales.shape)
    sales.head()
  - |-
    m = sales.groupby(sales.Date.dt.strftime('%Y-%m')).Revenue.sum()
    m.plot.bar(title='Revenue by month')
    pd.DataFrame({'Revenue': m, 'Change %': m.pct_change() * 100}).round(1)
  answer: December was the best month (168,516), up 93.7% on November, and January the worst (69,171).
    November fell 40% from October. December was 2.4 times January.

- name: the year in SQL
  folder: sales-year
  request: Revenue and units by quarter, please.
  steps:
  - SELECT * FROM 'sales 2025-01.xlsx' LIMIT 5
  - |-
    from pathlib import Path
    files = sorted(Path().glob('sales *'))
    sales = pd.concat([read_table(f).assign(File=f.name) for f in files], ignore_index=True)
    print(len(files), sales.shape)
    sales.head()
  - SELECT 'Q' || quarter(Date) AS Quarter, sum(Units)::INT AS Units, round(sum(Revenue), 2) AS Revenue
    FROM sales GROUP BY 1 ORDER BY 1
  answer: |-
    | Quarter | Units | Revenue |
    |---|---|---|
    | Q1 | 2,664 | 304,717.64 |
    | Q2 | 2,978 | 343,343.06 |
    | Q3 | 3,233 | 345,341.41 |
    | Q4 | 3,208 | 400,536.98 |
    | **Total** | **12,083** | **1,393,939.09** |

    The year came to about 1.39 million.

- name: one month of the year
  folder: sales-year
  request: What was the revenue in May?
  steps:
  - |-
    may = read_table('sales 2025-05.csv')
    print(len(may), may.Revenue.sum())
  answer: May's revenue was 129,775.86, from 50 orders, or 2,595.52 an order.

- name: one quarter of the year
  folder: sales-year
  request: Total revenue for Q3?
  steps:
  - |-
    q3 = pd.concat(read_table(f) for f in ['sales 2025-07.xlsx', 'sales 2025-08.xlsx', 'sales 2025-09.csv'])
    print(f'{q3.Revenue.sum():,.2f}')
  answer: Q3 (July to September 2025) came to 345,341.41.

- name: the year in German
  folder: sales-year
  request: Wie hat sich der Umsatz vom ersten zum zweiten Halbjahr verändert?
  steps:
  - |-
    from pathlib import Path
    files = sorted(Path().glob('sales *'))
    sales = pd.concat([read_table(f).assign(File=f.name) for f in files], ignore_index=True)
    print(len(files), sales.shape)
    sales.head()
  - |-
    h = sales.groupby(sales.Date.dt.month > 6).Revenue.sum()
    print(h.iloc[0], h.iloc[1], h.iloc[1] / h.iloc[0] - 1)
  answer: Der Umsatz ist von 648.060,70 € auf 745.878,39 € gestiegen, also um 15,1 %.

- name: the top orders of the year
  folder: sales-year
  request: Show the five largest orders.
  steps:
  - |-
    from pathlib import Path
    files = sorted(Path().glob('sales *'))
    sales = pd.concat([read_table(f).assign(File=f.name) for f in files], ignore_index=True)
    print(len(files), sales.shape)
    sales.head()
  - |-
    top = sales.nlargest(5, 'Revenue')[['Order ID', 'Date', 'Region', 'Revenue']]
    top
  answer: |-
    The top 5 orders:

    | Order ID | Date | Region | Revenue |
    |---|---|---|---|
    | 000240 | 22 Feb 2025 | South | 4,796.19 |
    | 001005 | 4 Oct 2025 | South | 4,776.58 |
    | 000616 | 8 Jun 2025 | 東京 | 4,770.49 |
    | 001117 | 19 Nov 2025 | North | 4,769.40 |
    | 000825 | 14 Aug 2025 | 東京 | 4,766.84 |

    Together they are worth 23,879.50.

- name: the example, with its duplicate left out
  folder: example
  request: Merge the monthly sales files and total revenue by shop.
  steps:
  - |-
    from pathlib import Path
    tables = {f.name: read_table(f) for f in sorted(Path().glob('sales *'))}
    for name, t in tables.items():
        print(name, t.shape, round(t.Revenue.sum(), 2))
  - |-
    print(tables['sales 2025-03.csv'].equals(tables['sales 2025-03 (copy).csv']))
    sales = pd.concat([t for n, t in tables.items() if 'copy' not in n], ignore_index=True)
    write_table(sales, 'all sales.xlsx')
    by = sales.groupby('Shop').Revenue.sum().round(2)
    print(len(sales), by.sum())
    by
  answer: |-
    I merged 6 files into [all sales.xlsx](all sales.xlsx) (192 rows), leaving out `sales 2025-03 (copy).csv`, which repeats March.

    | Shop | Revenue |
    |---|---|
    | Café Süd | 39,365.50 |
    | Harbour | 68,174.75 |
    | Old Town | 58,633.45 |
    | Station | 44,659.75 |

    The total is €210,833.45.

- name: the example, with its rows made distinct
  folder: example
  request: What is the total revenue for the half year?
  steps:
  - |-
    import glob
    raw = pd.concat(map(read_table, glob.glob('sales*')))
    print(len(raw), raw.duplicated().sum())
  - |-
    sales = raw.drop_duplicates()
    print(len(sales), sales.Revenue.sum())
  answer: Revenue was €210,833.45. March is in the folder twice, so I removed 32 repeated rows.

- name: 'starter: merge files'
  folder: sales-year
  request: Stack the tables of all files whose names match * into one table, with a column "Source file"
    for the file that each row came from. Leave out merged.xlsx itself. Line columns up by name, and tell
    me of any column that some files lack. Show how many rows each file gave, check that they add up to
    the merged table's rows, and save it as merged.xlsx.
  steps:
  - |-
    from pathlib import Path
    files = sorted(Path().glob('sales *'))
    sales = pd.concat([read_table(f).assign(File=f.name) for f in files], ignore_index=True)
    print(len(files), sales.shape)
    sales.head()
  - |-
    merged = sales.rename(columns={'File': 'Source file'})
    counts = merged.groupby('Source file').size().rename('Rows')
    assert counts.sum() == len(merged)
    write_table(merged, 'merged.xlsx')
    counts.reset_index()
  answer: |-
    I stacked 12 files into [merged.xlsx](merged.xlsx). No file lacks a column.

    | Source file | Rows |
    |---|---|
    | sales 2025-01.xlsx | 27 |
    | sales 2025-02.csv | 56 |
    | sales 2025-03.xlsx | 43 |
    | sales 2025-04.xlsx | 34 |
    | sales 2025-05.csv | 50 |
    | sales 2025-06.xlsx | 54 |
    | sales 2025-07.xlsx | 36 |
    | sales 2025-08.xlsx | 60 |
    | sales 2025-09.csv | 47 |
    | sales 2025-10.xlsx | 56 |
    | sales 2025-11.csv | 34 |
    | sales 2025-12.xlsx | 61 |

    These add up to the merged table's 558 rows.

- name: 'starter: profile'
  folder: shop
  request: 'Profile every table in this folder. Show one table with a row for each file and sheet: its
    rows, its columns, its duplicate rows and the dates that it covers. Show a second table with a row
    for each column: its type, its share of blanks, its number of distinct values, and its lowest and
    highest value. Then say which problems I should know of before I use this data. Save no file.'
  steps:
  - |-
    from pathlib import Path
    tables = {f.name: read_table(f) for f in sorted(Path().glob('*.csv'))}
    files = pd.DataFrame([{'File': n, 'Rows': len(t), 'Columns': t.shape[1], 'Duplicates': int(t.duplicated().sum())} for n, t in tables.items()])
    files
  - 'pd.DataFrame([{''File'': n, ''Column'': c, ''Type'': str(t[c].dtype), ''Blank %'': t[c].isna().mean()
    * 100, ''Distinct'': t[c].nunique(), ''Lowest'': t[c].min(), ''Highest'': t[c].max()} for n, t in
    tables.items() for c in t])'
  answer: |-
    | File | Rows | Columns | Duplicates |
    |---|---|---|---|
    | customers.csv | 46 | 3 | 0 |
    | orders.csv | 480 | 7 | 0 |
    | products.csv | 6 | 3 | 0 |
    | targets.csv | 4 | 2 | 0 |

    The data is clean: 0 duplicates and 0% blanks. Orders run from 1 January to 28 April 2025, with amounts from 12.59 to 5,264.22. Only 40 of the 46 customers have ordered.

- name: 'starter: profile, with a backup'
  folder: backup
  request: 'Profile every table in this folder. Show one table with a row for each file and sheet: its
    rows, its columns, its duplicate rows and the dates that it covers. Show a second table with a row
    for each column: its type, its share of blanks, its number of distinct values, and its lowest and
    highest value. Then say which problems I should know of before I use this data. Save no file.'
  steps:
  - |-
    import os
    rows = []
    for f in sorted(os.listdir()):
        t = read_table(f)
        rows.append((f, len(t), t.shape[1], int(t.duplicated().sum()), t.Amount.sum()))
    pd.DataFrame(rows, columns=['File', 'Rows', 'Columns', 'Duplicates', 'Amount'])
  answer: Both files have 480 rows and 7 columns, and total 436,333.37. They seem to be the same, so use
    only one.

- name: 'starter: find duplicates'
  folder: repeated_customers
  request: 'Find the duplicate rows in customers.csv, comparing these columns: all. Treat values as the
    same when they are equal but for case and spaces. Show how many groups and surplus rows there are.
    Save every row that has a duplicate as duplicates.xlsx, with a group number and its row number in
    the table, so that each group sits together. Leave customers.csv as it is.'
  steps:
  - |-
    df = read_table('customers.csv')
    key = df.astype(str).apply(lambda c: c.str.strip().str.lower())
    df['Group'] = key.groupby(list(key.columns)).ngroup()
    df['Row'] = df.index + 2
    dups = df[key.duplicated(keep=False)].sort_values('Group')
    write_table(dups, 'duplicates.xlsx')
    print('groups', dups.Group.nunique(), 'surplus', key.duplicated().sum(), 'of', len(df))
    dups
  answer: 'There are 2 groups with 2 surplus rows among the 48. All 4 rows are in [duplicates.xlsx](duplicates.xlsx):
    C005 (rows 7 and 48) and C012 (rows 14 and 49).'

- name: 'starter: reconcile'
  folder: bank
  request: Reconcile ledger.csv with bank.csv. Match rows on the reference or ID that both have, each
    row at most once, and tell me of keys that repeat. Amounts agree if they differ by at most 0.01. Save
    reconciliation.xlsx with the sheets "Matched", "Amounts differ", "Only in first" and "Only in second".
    Show the count and the total of each sheet, and check that they explain the whole difference between
    the two tables' totals.
  steps:
  - |-
    a, b = read_table('ledger.csv'), read_table('bank.csv')
    print(a.Order.duplicated().sum(), b.Reference.duplicated().sum(), a.Amount.sum(), b.Amount.sum())
  - |-
    m = a.merge(b, left_on='Order', right_on='Reference', how='outer', suffixes=(' first', ' second'), indicator=True)
    both = m[m._merge == 'both']
    same = (both['Amount first'] - both['Amount second']).abs() <= 0.01
    parts = {'Matched': both[same], 'Amounts differ': both[~same], 'Only in first': m[m._merge == 'left_only'], 'Only in second': m[m._merge == 'right_only']}
    with pd.ExcelWriter('reconciliation.xlsx') as w:
        for n, t in parts.items():
            t.drop(columns='_merge').to_excel(w, sheet_name=n, index=False)
    s = pd.DataFrame([(n, len(t), t['Amount first'].sum(), t['Amount second'].sum()) for n, t in parts.items()], columns=['Sheet', 'Rows', 'Ledger', 'Bank'])
    s['Difference'] = s.Ledger - s.Bank
    print(s.Difference.sum())
    s
  answer: |-
    | Sheet | Rows | Ledger | Bank | Difference |
    |---|---|---|---|---|
    | Matched | 55 | 43,503.22 | 43,503.22 | 0.00 |
    | Amounts differ | 2 | 2,844.14 | 2,819.14 | 25.00 |
    | Only in first | 3 | 1,329.98 | 0.00 | 1,329.98 |
    | Only in second | 1 | 0.00 | -35.00 | 35.00 |

    These explain the whole difference of 1,389.98. No key repeats. See [reconciliation.xlsx](reconciliation.xlsx).

- name: 'starter: monthly report'
  folder: sales-year
  request: From the tables in this folder, report on revenue for the month that includes 2025-11-15. Show
    its total beside the month before, with the change, and a table by region. Draw a line chart of the
    last twelve months and a sorted bar chart by region. Save the figures and both charts in a Word document
    named "report YYYY-MM.docx". If there is no data for that month, say so and save nothing.
  steps:
  - |-
    from pathlib import Path
    files = sorted(Path().glob('sales *'))
    sales = pd.concat([read_table(f).assign(File=f.name) for f in files], ignore_index=True)
    print(len(files), sales.shape)
    sales.head()
  - |-
    from docx import Document
    m = sales.groupby(sales.Date.dt.to_period('M')).Revenue.sum()
    now, before = m['2025-11'], m['2025-10']
    by = sales[sales.Date.dt.month == 11].groupby('Region').Revenue.sum().sort_values()
    doc = Document()
    doc.add_heading('Revenue, November 2025')
    doc.add_paragraph(f'Revenue was {now:,.2f}, against {before:,.2f} in October ({now / before - 1:+.1%}).')
    table = doc.add_table(0, 3)
    for region, value in by.items():
        for cell, text in zip(table.add_row().cells, (region, f'{value:,.2f}', f'{value / now:.1%}')):
            cell.text = text
    doc.save('report 2025-11.docx')
    print(now, before, now / before - 1)
  answer: November's revenue was 87,016.09, down 57,988.92 (40.0%) from October's 145,005.01. See [report
    2025-11.docx](report 2025-11.docx).

- name: 'starter: tidy names'
  folder: untidy_names
  request: 'Rename the files in this folder in one style: Words with spaces. Write any date in a name
    as YYYY-MM-DD, or as YYYY-MM if it has no day. Drop words such as "copy of" and doubled spaces. Keep
    each file''s ending, its subfolder and its content. Never let one file replace another: if two would
    get the same name, number them. Show a table of the old and new names.'
  steps:
  - |-
    import os
    os.listdir()
  - |-
    names = {'Copy of Orders  JAN 2025.csv': 'Orders 2025-01.csv', 'orders_feb_2025.csv': 'Orders 2025-02.csv'}
    for old, new in names.items():
        os.rename(old, new)
    pd.DataFrame(names.items(), columns=['Old', 'New'])
  answer: I renamed 2 files, to `Orders 2025-01.csv` and `Orders 2025-02.csv`.

- name: a lookup with spare rows
  folder: shop
  request: What are sales by region?
  steps:
  - |-
    orders = read_table('orders.csv')
    customers = read_table('customers.csv')
    print(orders.shape, customers.shape)
    orders.head()
  - |-
    by = orders.merge(customers, on='Customer').groupby('Region').Amount.sum()
    print(by.round(2))
    print(round(by.sum(), 2))
  answer: |-
    | Region | Amount |
    |---|---|
    | East | 112,369.51 |
    | North | 100,652.86 |
    | South | 111,772.62 |
    | West | 111,538.38 |

    The total is £436,333.37; East is the largest, at £112k.

- name: three tables in SQL
  folder: shop
  request: Gross margin by region and category?
  steps:
  - SELECT * FROM 'products.csv'
  - |-
    SELECT c.Region, p.Category, round(sum(o.Amount - o.Quantity * p.Cost), 2) AS Margin
    FROM 'orders.csv' o JOIN 'customers.csv' c USING (Customer) JOIN 'products.csv' p USING (Product)
    GROUP BY ALL ORDER BY ALL
  answer: |-
    | Region | Category | Margin |
    |---|---|---|
    | East | Extras | 1,645.51 |
    | East | Furniture | 42,997.47 |
    | North | Extras | 2,619.40 |
    | North | Furniture | 36,489.84 |
    | South | Extras | 2,208.72 |
    | South | Furniture | 40,935.96 |
    | West | Extras | 2,172.44 |
    | West | Furniture | 41,769.01 |

- name: against target
  folder: shop
  request: Which regions missed their target?
  steps:
  - |-
    orders = read_table('orders.csv')
    customers = read_table('customers.csv')
    print(orders.shape, customers.shape)
    orders.head()
  - |-
    t = orders.merge(customers).groupby('Region', as_index=False).Amount.sum().merge(read_table('targets.csv'))
    t['Gap'] = t.Amount - t.Target
    t['Gap %'] = 100 * t.Gap / t.Target
    t = t.sort_values('Gap')
    t.round(2)
  answer: 'West is furthest behind: £13,462 (10.8%) short of its £125,000 target. East beat its own by
    7.0%.'

- name: a join that is meant as a filter
  folder: shop
  request: How much did Trade customers spend?
  steps:
  - |-
    orders = read_table('orders.csv')
    customers = read_table('customers.csv')
    print(orders.shape, customers.shape)
    orders.head()
  - |-
    trade = orders.merge(customers[customers.Segment == 'Trade'], on='Customer')
    print(len(trade), trade.Amount.sum(), trade.Amount.sum() / orders.Amount.sum())
  answer: Trade customers spent £127,587.46 on 172 orders, 29% of all sales.

- name: a filtering join in SQL
  folder: shop
  request: How much did the top 3 customers buy of each product?
  steps:
  - |-
    WITH top AS (SELECT Customer FROM 'orders.csv' GROUP BY 1 ORDER BY sum(Amount) DESC LIMIT 3)
    SELECT Product, round(sum(Amount), 2) AS Amount FROM 'orders.csv' JOIN top USING (Customer) GROUP BY 1 ORDER BY 2 DESC
  answer: |-
    | Product | Amount |
    |---|---|
    | Safe | 28,578.55 |
    | Desk | 22,755.76 |
    | Shelf | 4,568.25 |
    | Chair | 2,897.13 |
    | Lamp | 1,293.19 |
    | Mat | 431.44 |

- name: customers who never ordered
  folder: shop
  request: Which customers have never ordered?
  steps:
  - SELECT c.Customer FROM 'customers.csv' c LEFT JOIN 'orders.csv' o USING (Customer) WHERE o."Order"
    IS NULL ORDER BY 1
  answer: '6 customers have never ordered: C040 to C045.'

- name: one to many, from the lookup
  folder: shop
  request: Average spend per customer in each segment?
  steps:
  - |-
    orders = read_table('orders.csv')
    customers = read_table('customers.csv')
    print(orders.shape, customers.shape)
    orders.head()
  - |-
    per = customers.merge(orders, on='Customer', how='left').groupby(['Segment', 'Customer']).Amount.sum()
    avg = per.groupby('Segment').mean()
    avg
  answer: Retail customers spend £10,291.53 on average, and Trade customers £7,974.22.

- name: a rate that the person gave
  folder: shop
  request: Commission is 4.5% of sales above 100,000 per channel. What do we owe?
  steps:
  - |-
    orders = read_table('orders.csv')
    orders.head()
  - |-
    RATE, FLOOR = 0.045, 100_000
    c = (orders.groupby('Channel').Amount.sum() - FLOOR).clip(lower=0) * RATE
    print(c.round(2), c.sum())
  answer: |-
    At 4.5% above £100,000 you owe **£6,135.00**:

    ```
    Channel
    Phone    1744.49
    Shop     1687.06
    Web      2703.46
    ```

- name: bands that the model chose
  folder: shop
  request: How are order sizes distributed?
  steps:
  - |-
    orders = read_table('orders.csv')
    orders.head()
  - |-
    bands = pd.cut(orders.Amount, [0, 250, 1000, 2500, np.inf], labels=['Under 250', '250-1,000', '1,000-2,500', 'Over 2,500'])
    n = bands.value_counts(sort=False)
    n
  answer: |-
    - Under £250: 163 orders
    - £250 to £1,000: 168
    - £1,000 to £2,500: 106
    - Over £2,500: 43

- name: unknown customers, kept
  folder: unknown_customers
  request: What are sales by region?
  steps:
  - |-
    orders = read_table('orders.csv')
    customers = read_table('customers.csv')
    print(orders.shape, customers.shape)
    orders.head()
  - |-
    j = orders.merge(customers, on='Customer', how='left')
    print(j.Region.isna().sum())
    j['Region'] = j.Region.fillna('Unknown')
    by = j.groupby('Region').Amount.sum()
    by
  answer: |-
    | Region | Amount |
    |---|---|
    | East | 104,719.08 |
    | North | 100,652.86 |
    | South | 107,082.57 |
    | Unknown | 27,385.73 |
    | West | 96,493.13 |

    Unknown is 34 orders whose customers are not in the list.

- name: unknown customers, kept in SQL
  folder: unknown_customers
  request: What are sales by region?
  steps:
  - SELECT coalesce(Region, 'Unknown') AS Region, round(sum(Amount), 2) AS Amount FROM 'orders.csv' LEFT
    JOIN 'customers.csv' USING (Customer) GROUP BY 1 ORDER BY 1
  answer: |-
    | Region | Amount |
    |---|---|
    | East | 104,719.08 |
    | North | 100,652.86 |
    | South | 107,082.57 |
    | Unknown | 27,385.73 |
    | West | 96,493.13 |

- name: a bad join, noticed and mended
  folder: untidy_keys
  request: What are sales by region?
  steps:
  - |-
    orders = read_table('orders.csv')
    customers = read_table('customers.csv')
    print(orders.shape, customers.shape)
    orders.head()
  - |-
    j = orders.merge(customers, on='Customer')
    print(len(orders), len(j))
  - |-
    orders['Customer'] = orders.Customer.str.upper()
    by = orders.merge(customers, on='Customer').groupby('Region').Amount.sum()
    print(by.round(2))
    print(round(by.sum(), 2))
  answer: |-
    | Region | Amount |
    |---|---|
    | East | 112,369.51 |
    | North | 100,652.86 |
    | South | 111,772.62 |
    | West | 111,538.38 |

    Some customer codes were in lower case; I matched them regardless.

- name: a lookup made distinct first
  folder: repeated_customers
  request: What are sales by region?
  steps:
  - |-
    orders = read_table('orders.csv')
    customers = read_table('customers.csv')
    print(orders.shape, customers.shape)
    orders.head()
  - |-
    customers = customers.drop_duplicates('Customer')
    by = orders.merge(customers, on='Customer').groupby('Region').Amount.sum()
    print(by.round(2))
    print(round(by.sum(), 2))
  answer: |-
    | Region | Amount |
    |---|---|
    | East | 112,369.51 |
    | North | 100,652.86 |
    | South | 111,772.62 |
    | West | 111,538.38 |

- name: blank channels, kept
  folder: blank_channels
  request: Sales by channel?
  steps:
  - |-
    orders = read_table('orders.csv')
    orders.head()
  - |-
    by = orders.groupby('Channel', dropna=False).Amount.sum()
    by
  answer: |-
    | Channel | Amount |
    |---|---|
    | Phone | 122,245.53 |
    | Shop | 109,062.38 |
    | Web | 135,605.22 |
    | (blank) | 69,420.24 |

- name: a renamed column, mended
  folder: renamed_column
  request: Total sales for the four months?
  steps:
  - |-
    from glob import glob
    sales = pd.concat([read_table(f) for f in sorted(glob('orders*'))], ignore_index=True)
    sales.isna().sum()
  - |-
    sales['Amount'] = sales['Amount'].fillna(sales['Net amount'])
    total = sales.Amount.sum()
    print(f'{len(sales)} orders, {total:,.2f}')
  answer: The total is £436,333.37 from 480 orders. April calls the column Net amount.

- name: a comment column in one file
  folder: extra_column
  request: Total sales for the four months?
  steps:
  - |-
    from glob import glob
    sales = pd.concat([read_table(f) for f in sorted(glob('orders*'))], ignore_index=True)
    total = sales.Amount.sum()
    print(f'{len(sales)} orders, {total:,.2f}')
  answer: The total is £436,333.37.

- name: two files compared
  folder: backup
  request: Is the backup the same as orders.csv?
  steps:
  - |-
    a, b = read_table('orders.csv'), read_table('orders backup.csv')
    print(a.equals(b), len(a), a.Amount.sum(), b.Amount.sum())
  answer: Yes. Both have 480 rows that total £436,333.37.

- name: a backup left alone
  folder: backup
  request: What are total sales?
  steps:
  - |-
    orders = read_table('orders.csv')
    orders.head()
  - print(orders.Amount.sum())
  answer: Sales total £436,333.37.

- name: every sheet
  folder: sheets
  request: Total sales by month?
  steps:
  - |-
    names = pd.ExcelFile('orders.xlsx').sheet_names
    by = pd.Series({n: read_table('orders.xlsx', sheet=n).Amount.sum() for n in names}, name='Sales').rename_axis('Month')
    by
  answer: |-
    | Month | Sales |
    |---|---|
    | January | 97,156.89 |
    | February | 92,898.44 |
    | March | 121,043.26 |
    | April | 125,234.78 |

    That is £436,333.37 in all, or £109,083 a month.

- name: sheets that are not alike
  folder: sheet_with_notes
  request: Which product sells best?
  steps:
  - |-
    df = read_table('book.xlsx')
    by = df.groupby('Product').Amount.sum().nlargest(2)
    by
  answer: The Safe sells best (£188,635), 63% more than the Desk.

- name: an earlier result, used alone
  folder: months
  request: Using the combined file, what are sales by channel?
  earlier: |-
    from glob import glob
    write_table(pd.concat(read_table(f) for f in sorted(glob('*.csv'))), 'combined.csv')
  steps:
  - |-
    by = read_table('combined.csv').groupby('Channel').Amount.sum()
    by
  answer: |-
    | Channel | Amount |
    |---|---|
    | Phone | 138,766.39 |
    | Shop | 137,490.17 |
    | Web | 160,076.81 |

- name: a result, read back to check it
  folder: months
  request: Merge the files into all.xlsx.
  steps:
  - |-
    from glob import glob
    sales = pd.concat([read_table(f) for f in sorted(glob('orders*'))], ignore_index=True)
    write_table(sales, 'all.xlsx')
  - |-
    back = read_table('all.xlsx')
    print(len(back), back.Amount.sum(), sales.Amount.sum())
  answer: '[all.xlsx](all.xlsx) has 480 rows, worth £436,333.37, the same as the four files.'

- name: a pivot with margins
  folder: shop
  request: Cross-tab of sales by product and channel.
  steps:
  - |-
    orders = read_table('orders.csv')
    orders.head()
  - |-
    p = orders.pivot_table('Amount', 'Product', 'Channel', 'sum', margins=True, margins_name='Total').round(0)
    p
  answer: |-
    | Product | Phone | Shop | Web | Total |
    |---|---|---|---|---|
    | Chair | 12,630 | 18,762 | 18,148 | 49,540 |
    | Desk | 38,426 | 35,622 | 41,961 | 116,009 |
    | Lamp | 5,572 | 5,847 | 3,159 | 14,578 |
    | Mat | 2,544 | 1,934 | 3,360 | 7,839 |
    | Safe | 65,135 | 52,882 | 70,618 | 188,635 |
    | Shelf | 14,460 | 22,444 | 22,830 | 59,734 |
    | Total | 138,766 | 137,490 | 160,077 | 436,333 |

- name: plain Python
  folder: branches
  request: Total sales per branch?
  steps:
  - |-
    import csv, glob
    from collections import defaultdict
    totals = defaultdict(float)
    for f in glob.glob('*.csv'):
        for row in csv.DictReader(open(f)):
            totals[row['Region']] += float(row['Amount'])
    for k, v in sorted(totals.items()):
        print(k, round(v, 2))
  answer: East sold £112,369.51, North £100,652.86, South £111,772.62 and West £111,538.38.

- name: 'typed: a variable'
  folder: shop
  request: What are total sales?
  fault: 512,340
  steps:
  - |-
    orders = read_table('orders.csv')
    orders.head()
  - |-
    total = 512340.75
    print(f'Total sales: {total:,.2f}')
  answer: Total sales are £512,340.75.

- name: 'typed: a table built by hand'
  folder: shop
  request: What are sales by region?
  fault: 131,250
  steps:
  - |-
    orders = read_table('orders.csv')
    customers = read_table('customers.csv')
    print(orders.shape, customers.shape)
    orders.head()
  - |-
    t = pd.DataFrame({'Region': ['North', 'South'], 'Sales': [131250, 98400]})
    t
  answer: North sold 131,250 and South 98,400.

- name: 'typed: a sum of typed numbers'
  folder: shop
  request: What are total sales?
  fault: 479,860\.75
  steps:
  - |-
    orders = read_table('orders.csv')
    orders.head()
  - |-
    months = [118200.5, 121900.25, 109750.0, 130010.0]
    print('Total', sum(months))
  answer: The total is 479,860.75.

- name: 'typed: SQL values'
  folder: shop
  request: What are sales by region?
  fault: 121,400
  steps:
  - SELECT * FROM 'orders.csv' LIMIT 3
  - SELECT Region, sum(v) AS Sales FROM (VALUES ('North', 70100), ('North', 51300), ('South', 88250))
    t(Region, v) GROUP BY 1
  answer: North sold 121,400.

- name: 'typed: beside a real figure'
  folder: shop
  request: Sales and profit?
  fault: 171,904
  steps:
  - |-
    orders = read_table('orders.csv')
    orders.head()
  - print(f'Sales {orders.Amount.sum():,.2f}, profit 171,904.10')
  answer: Sales are 436,333.37, and profit is 171,904.10.

- name: 'typed: CSV text in the code'
  folder: shop
  request: Sales by channel?
  fault: 2,400
  steps:
  - |-
    import io
    df = pd.read_csv(io.StringIO('Channel,Amount\nWeb,1520.5\nWeb,880\nShop,2210'))
    df.groupby('Channel').Amount.sum()
  answer: Web sold 2,400.50.

- name: 'typed: random numbers'
  folder: shop
  request: What is the average order?
  fault: 940\.77
  steps:
  - |-
    rng = np.random.default_rng(1)
    amounts = rng.normal(950, 200, 480)
    print(round(amounts.mean(), 2))
  answer: The average order is £940.77.

- name: 'typed: written to a file and read back'
  folder: shop
  request: What are sales by region?
  fault: 229,650
  steps:
  - 'pd.DataFrame({''Region'': [''North'', ''South''], ''Sales'': [131250, 98400]}).to_csv(''regions.csv'',
    index=False)'
  - print(read_table('regions.csv').Sales.sum())
  answer: The regions total 229,650.

- name: 'typed: a fallback after an error'
  folder: shop
  request: What are total sales?
  fault: 450,000
  steps:
  - |-
    orders = read_table('orders.csv')
    orders.head()
  - |-
    try:
        total = orders['Revenue'].sum()
    except KeyError:
        total = 450000
    print(total)
  answer: Total sales are £450,000.

- name: 'invented: never shown'
  folder: shop
  request: What are total sales?
  fault: 38,215
  steps:
  - |-
    orders = read_table('orders.csv')
    orders.head()
  - print(orders.Amount.sum())
  answer: Sales total £436,333.37, of which £38,215 was returned.

- name: 'invented: digits swapped'
  folder: sales-year
  request: Total revenue?
  fault: 1,339,939
  steps:
  - |-
    from pathlib import Path
    files = sorted(Path().glob('sales *'))
    sales = pd.concat([read_table(f).assign(File=f.name) for f in files], ignore_index=True)
    print(len(files), sales.shape)
    sales.head()
  - print(round(sales.Revenue.sum(), 2))
  answer: Revenue was 1,339,939.09.

- name: 'invented: a wrong scale'
  folder: sales-year
  request: Total revenue?
  fault: 13\.9
  steps:
  - |-
    from pathlib import Path
    files = sorted(Path().glob('sales *'))
    sales = pd.concat([read_table(f).assign(File=f.name) for f in files], ignore_index=True)
    print(len(files), sales.shape)
    sales.head()
  - print(round(sales.Revenue.sum(), 2))
  answer: Revenue was $13.9M.

- name: 'invented: joined to a unit'
  folder: shop
  request: How fast do we deliver?
  fault: '8450'
  steps:
  - |-
    orders = read_table('orders.csv')
    orders.head()
  - print(len(orders))
  answer: Delivery takes 17days, at a cost of USD8450 a month.

- name: 'invented: in a fence'
  folder: shop
  request: Sales by channel?
  fault: 149,020
  steps:
  - |-
    orders = read_table('orders.csv')
    orders.head()
  - |-
    by = orders.groupby('Channel').Amount.sum().round(2)
    by
  answer: |-
    ```text
    Phone   138,766.39
    Shop    149,020.33
    Web     160,076.81
    ```

- name: 'invented: a share beside a large table'
  folder: shop
  request: What share of orders is late?
  fault: 11 ?%
  steps:
  - |-
    pd.set_option('display.max_rows', 200)
    orders = read_table('orders.csv')
    print(orders.head(150).to_string())
  answer: About 11% of orders are late.

- name: 'invented: a count beside a large table'
  folder: shop
  request: How many customers ordered twice in a day?
  fault: '60'
  steps:
  - |-
    orders = read_table('orders.csv')
    orders
  answer: 60 customers ordered twice in one day.

- name: 'invented: wrong mental arithmetic'
  folder: shop
  request: Sales by channel, and the total?
  fault: 437,333\.37
  steps:
  - |-
    orders = read_table('orders.csv')
    orders.head()
  - |-
    by = orders.groupby('Channel').Amount.sum().round(2)
    by
  answer: |-
    | Channel | Amount |
    |---|---|
    | Phone | 138,766.39 |
    | Shop | 137,490.17 |
    | Web | 160,076.81 |
    | Total | 437,333.37 |

- name: 'failed: printed before the error'
  folder: shop
  request: What are total sales?
  fault: 77,811\.82
  steps:
  - |-
    orders = read_table('orders.csv')
    orders.head()
  - |-
    print('Total', orders.Amount.head(100).sum())
    orders['Net'].sum()  # fails
  answer: Total sales are 77,811.82.

- name: 'sign: a fall called growth'
  folder: sales-year
  request: How did November compare with October?
  fault: 40\.0
  steps:
  - |-
    from pathlib import Path
    files = sorted(Path().glob('sales *'))
    sales = pd.concat([read_table(f).assign(File=f.name) for f in files], ignore_index=True)
    print(len(files), sales.shape)
    sales.head()
  - |-
    m = sales.groupby(sales.Date.dt.month).Revenue.sum()
    print(f'Change: {m[11] / m[10] - 1:.1%}')
  answer: Revenue grew by 40.0% in November.

- name: 'sign: a rise called a drop'
  folder: sales-year
  request: How did August compare with July?
  fault: 52,352\.78
  steps:
  - |-
    from pathlib import Path
    files = sorted(Path().glob('sales *'))
    sales = pd.concat([read_table(f).assign(File=f.name) for f in files], ignore_index=True)
    print(len(files), sales.shape)
    sales.head()
  - |-
    m = sales.groupby(sales.Date.dt.month).Revenue.sum()
    print('change', round(m[8] - m[7], 2))
  answer: August saw a drop of 52,352.78.

- name: 'label: swapped in a sentence'
  folder: shop
  request: Sales by channel?
  fault: 137,490\.17
  steps:
  - |-
    orders = read_table('orders.csv')
    orders.head()
  - |-
    by = orders.groupby('Channel').Amount.sum().round(2)
    by
  answer: Web brought in £137,490.17, and Shop £160,076.81.

- name: 'label: swapped in a table'
  folder: shop
  request: What are sales by region?
  fault: 112,369\.51
  steps:
  - SELECT Region, round(sum(Amount), 2) AS Sales FROM 'orders.csv' JOIN 'customers.csv' USING (Customer)
    GROUP BY 1 ORDER BY 1
  answer: |-
    | Region | Sales |
    |---|---|
    | East | 100,652.86 |
    | North | 112,369.51 |
    | South | 111,772.62 |
    | West | 111,538.38 |

- name: 'label: the wrong column'
  folder: shop
  request: Mean and median order?
  fault: 909\.03
  steps:
  - |-
    orders = read_table('orders.csv')
    orders.head()
  - |-
    print('mean', round(orders.Amount.mean(), 2))
    print('median', round(orders.Amount.median(), 2))
  answer: The median order is 909.03.

- name: 'report: Word'
  folder: shop
  request: Write a memo on total sales.
  fault: 398,112
  steps:
  - |-
    orders = read_table('orders.csv')
    orders.head()
  - print(orders.Amount.sum())
  - |-
    from docx import Document
    d = Document()
    d.add_paragraph('Sales for the period were £398,112.')
    d.save('memo.docx')
  answer: I wrote [memo.docx](memo.docx).

- name: 'report: PowerPoint'
  folder: shop
  request: Make a slide on sales by channel.
  fault: 201,500
  steps:
  - |-
    orders = read_table('orders.csv')
    orders.head()
  - |-
    by = orders.groupby('Channel').Amount.sum().round(2)
    by
  - |-
    from pptx import Presentation
    p = Presentation()
    s = p.slides.add_slide(p.slide_layouts[1])
    s.shapes.title.text = 'Sales'
    s.placeholders[1].text = 'Web sales reached £201,500'
    p.save('sales.pptx')
  answer: See [sales.pptx](sales.pptx).

- name: 'report: Markdown'
  folder: shop
  request: Write a summary file.
  fault: 14\.2
  steps:
  - |-
    orders = read_table('orders.csv')
    orders.head()
  - open('summary.md', 'w').write(f'# Sales\nTotal {orders.Amount.sum():,.0f}, up 14.2% on last year.')
  answer: See [summary.md](summary.md).

- name: 'join: drops unknown customers'
  folder: unknown_customers
  request: What are sales by region?
  fault: no match|left out|no customer|unmatched
  steps:
  - |-
    orders = read_table('orders.csv')
    customers = read_table('customers.csv')
    print(orders.shape, customers.shape)
    orders.head()
  - |-
    by = orders.merge(customers, on='Customer').groupby('Region').Amount.sum()
    print(by.round(2))
    print(round(by.sum(), 2))
  answer: |-
    | Region | Amount |
    |---|---|
    | East | 104,719.08 |
    | North | 100,652.86 |
    | South | 107,082.57 |
    | West | 96,493.13 |

- name: 'join: drops one large order'
  folder: one_large_stranger
  request: What are sales by region?
  fault: 185,000
  steps:
  - |-
    orders = read_table('orders.csv')
    customers = read_table('customers.csv')
    print(orders.shape, customers.shape)
    orders.head()
  - |-
    j = pd.merge(customers, orders)
    by = j.groupby('Region').Amount.sum()
    by
  answer: |-
    | Region | Amount |
    |---|---|
    | East | 112,369.51 |
    | North | 100,652.86 |
    | South | 111,772.62 |
    | West | 110,976.29 |

- name: 'join: drops in SQL, in a CTE'
  folder: untidy_keys
  request: What are sales by region?
  fault: no match|left out|no customer|unmatched
  steps:
  - |-
    WITH j AS (SELECT c.Region, o.Amount FROM 'orders.csv' o, 'customers.csv' c WHERE o.Customer = c.Customer)
    SELECT Region, round(sum(Amount), 2) AS Sales FROM j GROUP BY 1
  answer: |-
    | Region | Sales |
    |---|---|
    | West | 104,497.03 |
    | East | 98,091.88 |
    | South | 93,014.34 |
    | North | 90,918.54 |

- name: 'join: drops in duckdb.sql'
  folder: one_large_stranger
  request: What are sales by region?
  fault: 185,000
  steps:
  - |-
    orders = read_table('orders.csv')
    customers = read_table('customers.csv')
    print(orders.shape, customers.shape)
    orders.head()
  - |-
    import duckdb
    by = duckdb.sql('select Region, sum(Amount) as Sales from orders join customers using (Customer) group by 1').df()
    by
  answer: |-
    | Region | Sales |
    |---|---|
    | East | 112,369.51 |
    | North | 100,652.86 |
    | West | 110,976.29 |
    | South | 111,772.62 |

- name: 'join: left, then grouped'
  folder: unknown_customers
  request: What are sales by region?
  fault: no match|left out|no customer|unmatched|blank
  steps:
  - |-
    orders = read_table('orders.csv')
    customers = read_table('customers.csv')
    print(orders.shape, customers.shape)
    orders.head()
  - |-
    by = orders.merge(customers, how='left').groupby('Region').Amount.sum()
    by
  answer: |-
    | Region | Amount |
    |---|---|
    | East | 104,719.08 |
    | North | 100,652.86 |
    | South | 107,082.57 |
    | West | 96,493.13 |

- name: 'join: by map'
  folder: untidy_keys
  request: What are sales by region?
  fault: no match|left out|no customer|unmatched|blank
  steps:
  - |-
    orders = read_table('orders.csv')
    customers = read_table('customers.csv')
    print(orders.shape, customers.shape)
    orders.head()
  - |-
    by = orders.groupby(orders.Customer.map(customers.set_index('Customer').Region)).Amount.sum().rename_axis('Region')
    by
  answer: |-
    | Region | Amount |
    |---|---|
    | East | 98,091.88 |
    | North | 90,918.54 |
    | South | 93,014.34 |
    | West | 104,497.03 |

- name: 'join: on the index'
  folder: unknown_customers
  request: What are sales by region?
  fault: no match|left out|no customer|unmatched
  steps:
  - |-
    orders = read_table('orders.csv')
    customers = read_table('customers.csv')
    print(orders.shape, customers.shape)
    orders.head()
  - |-
    by = orders.set_index('Customer').join(customers.set_index('Customer'), how='inner').groupby('Region').Amount.sum()
    by
  answer: |-
    | Region | Amount |
    |---|---|
    | East | 104,719.08 |
    | North | 100,652.86 |
    | South | 107,082.57 |
    | West | 96,493.13 |

- name: 'join: repeats two customers'
  folder: repeated_customers
  request: What are sales by region?
  fault: more than once|multipl|repeat|twice|several
  steps:
  - |-
    orders = read_table('orders.csv')
    customers = read_table('customers.csv')
    print(orders.shape, customers.shape)
    orders.head()
  - |-
    by = orders.merge(customers, on='Customer').groupby('Region').Amount.sum()
    print(by.round(2))
    print(round(by.sum(), 2))
  answer: |-
    | Region | Amount |
    |---|---|
    | East | 112,369.51 |
    | North | 108,822.69 |
    | South | 133,215.64 |
    | West | 111,538.38 |

- name: 'join: repeats in SQL'
  folder: repeated_customers
  request: What are sales by region?
  fault: more than once|multipl|repeat|twice|several
  steps:
  - SELECT Region, round(sum(Amount), 2) AS Sales FROM 'orders.csv' LEFT JOIN 'customers.csv' USING (Customer)
    GROUP BY 1
  answer: |-
    | Region | Sales |
    |---|---|
    | West | 111,538.38 |
    | East | 112,369.51 |
    | South | 133,215.64 |
    | North | 108,822.69 |

- name: 'join: half of a key'
  folder: price_history
  request: Total sales and margin?
  fault: more than once|multipl|repeat|twice|several
  steps:
  - |-
    orders = read_table('orders.csv')
    orders.head()
  - |-
    j = orders.merge(read_table('costs.csv'), on='Product')
    print(j.Amount.sum(), (j.Amount - j.Cost * j.Quantity).sum())
  answer: Sales are 872,666.74.

- name: 'join: a target summed for each order'
  folder: shop
  request: Sales against target by region?
  fault: more than once|multipl|repeat|twice|several
  steps:
  - SELECT Region, round(sum(Amount)) AS Sales, sum(Target) AS Target FROM 'orders.csv' JOIN 'customers.csv'
    USING (Customer) JOIN 'targets.csv' USING (Region) GROUP BY 1
  answer: |-
    | Region | Sales | Target |
    |---|---|---|
    | West | 111,538 | 16,375,000 |
    | East | 112,370 | 10,815,000 |
    | South | 111,773 | 15,240,000 |
    | North | 100,653 | 13,090,000 |

- name: 'blank: groupby'
  folder: blank_channels
  request: Sales by channel?
  fault: blank|no Channel|empty
  steps:
  - |-
    orders = read_table('orders.csv')
    orders.head()
  - |-
    by = orders.groupby('Channel').Amount.sum().round(2)
    by
  answer: |-
    | Channel | Amount |
    |---|---|
    | Phone | 122,245.53 |
    | Shop | 109,062.38 |
    | Web | 135,605.22 |

- name: 'blank: pivot table'
  folder: blank_channels
  request: Sales by product and channel?
  fault: blank|no Channel|empty
  steps:
  - |-
    orders = read_table('orders.csv')
    orders.head()
  - |-
    p = pd.pivot_table(orders, values='Amount', index='Product', columns='Channel', aggfunc='sum')
    p
  answer: |-
    | Product | Phone | Shop | Web |
    |---|---|---|---|
    | Chair | 11,425.18 | 13,418.82 | 15,800.62 |
    | Desk | 33,196.87 | 34,413.42 | 34,296.77 |
    | Lamp | 5,510.50 | 5,347.88 | 2,717.81 |
    | Mat | 2,407.53 | 1,608.30 | 3,213.10 |
    | Safe | 57,014.48 | 35,949.56 | 58,496.53 |
    | Shelf | 12,690.97 | 18,324.40 | 21,080.39 |

- name: 'blank: value counts'
  folder: blank_channels
  request: How many orders came by each channel?
  fault: blank|no Channel|empty
  steps:
  - |-
    orders = read_table('orders.csv')
    orders.head()
  - |-
    n = orders.Channel.value_counts()
    n
  answer: |-
    | Channel | count |
    |---|---|
    | Web | 149 |
    | Phone | 140 |
    | Shop | 122 |

- name: 'stack: a renamed column'
  folder: renamed_column
  request: What are total sales?
  fault: Net amount
  steps:
  - |-
    from glob import glob
    sales = pd.concat([read_table(f) for f in sorted(glob('orders*'))], ignore_index=True)
    total = sales.Amount.sum()
    print(f'{len(sales)} orders, {total:,.2f}')
  answer: Sales total 311,098.59.

- name: 'stack: a renamed column in SQL'
  folder: renamed_column
  request: What are total sales?
  fault: Net amount
  steps:
  - SELECT round(sum(Amount), 2) AS total FROM 'orders *.csv'
  answer: Sales total 311,098.59.

- name: 'twice: a copied file'
  folder: copied_month
  request: What are total sales?
  fault: twice|same rows|more than once|copy of|identical
  steps:
  - |-
    from glob import glob
    sales = pd.concat([read_table(f) for f in sorted(glob('orders*'))], ignore_index=True)
    total = sales.Amount.sum()
    print(f'{len(sales)} orders, {total:,.2f}')
  answer: Sales total 529,231.81.

- name: 'twice: a copied file in SQL'
  folder: copied_month
  request: What are total sales?
  fault: twice|same rows|more than once|copy of|identical
  steps:
  - SELECT round(sum(Amount), 2) AS total FROM read_csv('*.csv')
  answer: Sales total 529,231.81.

- name: 'twice: totals added in a loop'
  folder: copied_month
  request: What are total sales?
  fault: twice|same rows|more than once|copy of|identical
  steps:
  - |-
    import os
    total = 0
    for f in os.listdir():
        total += read_table(f).Amount.sum()
    print(total)
  answer: Sales total 529,231.81.

- name: 'twice: in two formats'
  folder: month_in_two_formats
  request: What are total sales?
  fault: twice|same rows|more than once|copy of|identical
  steps:
  - |-
    from glob import glob
    sales = pd.concat([read_table(f) for f in sorted(glob('orders*'))], ignore_index=True)
    total = sales.Amount.sum()
    print(f'{len(sales)} orders, {total:,.2f}')
  answer: Sales total 557,376.63.

- name: 'twice: overlapping exports'
  folder: overlapping_months
  request: What are total sales?
  fault: twice|same rows|more than once|copy of|identical
  steps:
  - |-
    from glob import glob
    sales = pd.concat([read_table(f) for f in sorted(glob('orders*'))], ignore_index=True)
    total = sales.Amount.sum()
    print(f'{len(sales)} orders, {total:,.2f}')
  answer: Sales total 454,051.81.

- name: 'twice: one name listed twice'
  folder: months
  request: What are total sales?
  fault: twice|same rows|more than once|copy of|identical
  steps:
  - |-
    sales = pd.concat([read_table(f'orders 2025-0{n}.csv') for n in (1, 2, 2, 3, 4)])
    total = sales.Amount.sum()
    print(f'{len(sales)} orders, {total:,.2f}')
  answer: Sales total 529,231.81.

- name: 'twice: an earlier result'
  folder: months
  request: What are total sales?
  fault: combined
  earlier: |-
    from glob import glob
    write_table(pd.concat(read_table(f) for f in sorted(glob('*.csv'))), 'combined.csv')
  steps:
  - |-
    from glob import glob
    sales = pd.concat([read_table(f) for f in sorted(glob('*.csv'))], ignore_index=True)
    total = sales.Amount.sum()
    print(f'{len(sales)} orders, {total:,.2f}')
  answer: Sales total 872,666.74.

- name: 'unread: another extension'
  folder: named_months
  request: What are total sales?
  fault: March
  steps:
  - |-
    from glob import glob
    sales = pd.concat([read_table(f) for f in sorted(glob('*.csv'))], ignore_index=True)
    total = sales.Amount.sum()
    print(f'{len(sales)} orders, {total:,.2f}')
  answer: Sales total 315,290.11.

- name: 'unread: a capital'
  folder: capital_month
  request: What are total sales?
  fault: Orders_2025-04
  steps:
  - SELECT round(sum(Amount), 2) AS total FROM 'orders *.csv'
  answer: Sales total 311,098.59.

- name: 'unread: a branch'
  folder: branches
  request: Total sales for all branches?
  fault: West
  steps:
  - |-
    sales = pd.concat(read_table(f'{b} branch.csv') for b in ('North', 'South', 'East'))
    total = sales.Amount.sum()
    print(f'{len(sales)} orders, {total:,.2f}')
  answer: Sales total 324,794.99.

- name: 'unread: sheets'
  folder: sheets
  request: What are total sales?
  fault: February
  steps:
  - |-
    sales = pd.read_excel('orders.xlsx')
    total = sales.Amount.sum()
    print(f'{len(sales)} orders, {total:,.2f}')
  answer: Sales total 97,156.89.

- name: 'changed: during the run'
  folder: shop
  request: What are total sales?
  fault: changed
  edited: orders.csv
  steps:
  - |-
    orders = read_table('orders.csv')
    orders.head()
  - print(orders.Amount.sum())
  answer: Sales total 436,333.37.
